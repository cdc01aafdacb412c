//! An HTTP server on loopback that a test answers for.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

/// A status, an entity tag and a body.
pub type Answer = (u16, &'static str, String);

/// Answers each request by its first line, such as `GET /a.json HTTP/1.1`. Returns the server's URL.
pub fn serve(answer: impl Fn(&str) -> Answer + Send + Sync + 'static) -> String {
    serve_raw(move |head| {
        let (status, tag, body) = answer(&head[0]);
        let headers = format!("Connection: close\r\nETag: \"{tag}\"\r\nContent-Length: {}", body.len());
        let body = if head[0].starts_with("HEAD") { "" } else { body.as_str() };
        format!("HTTP/1.1 {status} Mock\r\n{headers}\r\n\r\n{body}")
    })
}

/// The same, from the first line and the headers to the whole response.
pub fn serve_raw(answer: impl Fn(&[String]) -> String + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, answer) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(answer));
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                if !head.is_empty() {
                    // The client may have been killed meanwhile.
                    client.write_all(answer(&head).as_bytes()).ok();
                }
            });
        }
    });
    url
}
