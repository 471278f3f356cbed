use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

/// Gives a reader of the same lines, each of which `rewrite` may change or empty.
/// A line that is too long passes in pieces, so that rmcp refuses it as it would have.
pub(super) fn tap_lines(
    reader: impl AsyncRead + Send + Unpin + 'static,
    mut rewrite: impl FnMut(&mut Vec<u8>) + Send + 'static,
) -> DuplexStream {
    let (mut near, far) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let mut reader = BufReader::new(reader);
        loop {
            let mut line = Vec::new();
            let mut limited = (&mut reader).take(DEFAULT_MAX_LINE_LENGTH as u64 + 1);
            let mut unused = [0];
            let read = tokio::select! {
                read = limited.read_until(b'\n', &mut line) => read,
                // Nothing is ever written to this end, so this only ends when rmcp has left.
                _ = near.read(&mut unused) => return,
            };
            if !matches!(read, Ok(1..)) {
                return;
            }
            if line.len() <= DEFAULT_MAX_LINE_LENGTH {
                rewrite(&mut line);
            }
            if near.write_all(&line).await.is_err() {
                return;
            }
        }
    });
    far
}
