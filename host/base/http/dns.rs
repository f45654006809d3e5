//! Keeps a host's name from leading to this machine.

use std::net::IpAddr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

pub struct SystemResolver;

/// Refuses a name for which the inner resolver gives an address of this machine, or a link-local
/// one such as that of a cloud's metadata service. Whoever owns a name could point it there.
pub struct RemoteOnly<R>(pub R);

#[derive(Debug, thiserror::Error)]
#[error("{0} leads to this machine: grant its address, or localhost")]
struct LeadsHere(String);

impl Resolve for SystemResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses = tokio::net::lookup_host((name.as_str().to_owned(), 0)).await?;
            Ok(Box::new(addresses) as Addrs)
        })
    }
}

impl<R: Resolve> Resolve for RemoteOnly<R> {
    fn resolve(&self, name: Name) -> Resolving {
        let host = name.as_str().to_owned();
        let resolving = self.0.resolve(name);
        Box::pin(async move {
            let addresses: Vec<_> = resolving.await?.collect();
            if host != "localhost" && addresses.iter().any(|address| is_local(address.ip())) {
                return Err(LeadsHere(host).into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

fn is_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_link_local() || ip.is_unspecified(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unicast_link_local() || ip.is_unspecified(),
    }
}

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;

    use super::*;

    /// Gives the same addresses for every name, and asks no server.
    struct Fixed(&'static [&'static str]);

    impl Resolve for Fixed {
        fn resolve(&self, _: Name) -> Resolving {
            let addresses = self.0.iter().map(|ip| SocketAddr::new(ip.parse().unwrap(), 0));
            Box::pin(async move { Ok(Box::new(addresses) as Addrs) })
        }
    }

    #[tokio::test]
    async fn a_name_may_not_lead_to_this_machine() {
        let cases: [(&str, &[&str], bool); 10] = [
            ("example.test", &["192.0.2.1", "2001:db8::1"], true),
            ("example.test", &["10.0.0.7"], true),
            ("localhost", &["127.0.0.1", "::1"], true),
            ("example.test", &["127.0.0.2"], false),
            ("example.test", &["::1"], false),
            ("example.test", &["::ffff:127.0.0.1"], false),
            ("example.test", &["0.0.0.0"], false),
            ("example.test", &["169.254.0.1"], false),
            ("example.test", &["fe80::1"], false),
            ("example.test", &["192.0.2.1", "127.0.0.1"], false),
        ];
        for (name, addresses, is_allowed) in cases {
            match RemoteOnly(Fixed(addresses)).resolve(name.parse().unwrap()).await {
                Ok(given) => {
                    assert!(is_allowed && given.count() == addresses.len(), "{addresses:?}")
                }
                Err(error) => assert!(!is_allowed && error.is::<LeadsHere>(), "{addresses:?}"),
            }
        }
    }
}
