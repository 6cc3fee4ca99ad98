//! Cases for the rules that hold under every installer.

mod cluster;
mod network;
mod properties;
mod reading;
mod records;
