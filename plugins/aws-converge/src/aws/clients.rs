//! One client a service. The host signs, paces, times and retries, so all of that is off here.

use aws_smithy_runtime_api::client::behavior_version::BehaviorVersion;
use aws_smithy_runtime_api::client::endpoint::SharedEndpointResolver;
use aws_smithy_runtime_api::client::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::region::Region;

use super::transport::Gateway;

macro_rules! clients {
    ($($service:ident),*) => {$(
        #[doc = concat!("The `", stringify!($service), "` client, built on first use.")]
        pub fn $service() -> super::$service::Client {
            fn build() -> super::$service::Client {
                let gateway = Gateway(stringify!($service));
                let mut config = super::$service::Config::builder()
                    .behavior_version(BehaviorVersion::latest())
                    .region(Region::from_static("chosen-by-the-host"))
                    .http_client(gateway)
                    .retry_config(RetryConfig::disabled())
                    .timeout_config(TimeoutConfig::disabled())
                    .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
                    .identity_cache(super::$service::config::IdentityCache::no_cache())
                    .disable_clock_skew_correction(true)
                    .allow_no_auth();
                config.set_endpoint_resolver(Some(SharedEndpointResolver::new(gateway)));
                super::$service::Client::from_conf(config.build())
            }
            thread_local!(static CLIENT: super::$service::Client = build());
            CLIENT.with(Clone::clone)
        }
    )*};
}

clients!(autoscaling, ec2, elb, elbv2, route53);
