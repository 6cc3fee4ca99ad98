//! What knows things of a cluster that its cloud account cannot show. A witness runs in the host, which holds its
//! credentials, and only its statements go further.

#[cfg(feature = "kubeconfig")]
pub mod kubeconfig;
#[cfg(not(feature = "kubeconfig"))]
#[path = "witness/kubeconfig/left_out.rs"]
pub mod kubeconfig;
pub mod terraform;
