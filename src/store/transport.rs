//! What lies between `object_store` and the network, for servers that do less than it expects.

use std::io;
use std::time::Duration;

use async_trait::async_trait;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::{ClientOptions, HeaderValue};

pub const LONGEST_SILENCE: Duration = Duration::from_secs(20);
/// Stands for the size of a file that a web server sends without one, which `object_store` would refuse.
pub const UNKNOWN_SIZE: u64 = 1 << 62;
/// What each attempt allows for sending its body. A slow line looks like a silent server, so the later ones allow more.
const MILLISECONDS_PER_KILOBYTE: [u64; 3] = [1, 10, 100];

#[derive(Clone, Copy, Debug)]
pub struct Transport {
    pub is_web: bool,
}

impl HttpConnector for Transport {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Connection { client: ReqwestConnector::default().connect(options)?, is_web: self.is_web }))
    }
}

#[derive(Debug)]
struct Connection {
    client: HttpClient,
    is_web: bool,
}

impl Connection {
    /// Sends a write again if it gets no answer; a read gives up first. The client's own time-out covers a whole body, so it has to be long.
    async fn insist(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let kilobytes = request.body().content_length() as u64 / 1024;
        for allowance in MILLISECONDS_PER_KILOBYTE {
            let patience = LONGEST_SILENCE + Duration::from_millis(kilobytes * allowance);
            let attempt = self.client.execute(request.clone());
            if let Ok(answer) = tokio::time::timeout(patience, attempt).await {
                return answer;
            }
        }
        Err(HttpError::new(HttpErrorKind::Timeout, io::Error::other("the request timed out")))
    }
}

#[async_trait]
impl HttpService for Connection {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_resumed = self.is_web && request.headers().contains_key("range");
        let mut response = self.insist(request).await?;
        // `object_store` would append the whole file to the part that it has.
        if is_resumed && response.status().as_u16() == 200 {
            let cause = io::Error::other("the download broke off, and the server cannot resume it");
            return Err(HttpError::new(HttpErrorKind::Decode, cause));
        }
        if self.is_web {
            response.headers_mut().entry("content-length").or_insert(HeaderValue::from(UNKNOWN_SIZE));
        }
        Ok(response)
    }
}
