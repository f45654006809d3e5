//! Accepts connections, and closes those that only take up room.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::base::system_limits;

const MAX_CONNECTIONS: usize = 8192;

/// A connection that has sent no request by then is closed.
const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// When there is no room for more, connections older than this close as soon as they are idle.
const SAFE_AGE: Duration = Duration::from_secs(1);

const RETRY_INTERVAL: Duration = Duration::from_millis(200);

/// Ends once `stop` is cancelled and the requests in flight are answered.
pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    // Half of the descriptors are left for the calls.
    let limit = system_limits::open_files().map_or(MAX_CONNECTIONS, |files| files / 2);
    let room = Arc::new(Semaphore::new(limit.min(MAX_CONNECTIONS)));
    let crowded = Arc::new(Notify::new());
    let connections = TaskTracker::new();
    while let Some((stream, permit)) =
        stop.run_until_cancelled(accept(&listener, &room, &crowded)).await
    {
        let connection = serve_one(stream, router.clone(), crowded.clone(), stop.clone());
        connections.spawn(async move {
            connection.await;
            drop(permit);
        });
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

async fn accept(
    listener: &TcpListener,
    room: &Arc<Semaphore>,
    crowded: &Notify,
) -> (TcpStream, OwnedSemaphorePermit) {
    loop {
        if let Ok(permit) = room.clone().try_acquire_owned()
            && let Ok((stream, _)) = listener.accept().await
        {
            return (stream, permit);
        }
        crowded.notify_waiters();
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}

async fn serve_one(
    stream: TcpStream,
    router: Router,
    crowded: Arc<Notify>,
    stop: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let opened = Instant::now();
    let has_had_request = AtomicBool::new(false);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        has_had_request.store(true, Relaxed);
        router.call(request)
    });
    let mut connection =
        std::pin::pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    let in_the_way = async {
        while opened.elapsed() < SAFE_AGE {
            crowded.notified().await;
        }
    };
    let silent = async {
        tokio::time::sleep(FIRST_REQUEST_TIMEOUT).await;
        if has_had_request.load(Relaxed) {
            std::future::pending().await
        }
    };
    tokio::select! {
        _ = connection.as_mut() => return,
        () = in_the_way => {}
        () = silent => {}
        () = stop.cancelled() => {}
    }
    if has_had_request.load(Relaxed) {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
