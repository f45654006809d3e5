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
