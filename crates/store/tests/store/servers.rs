//! Servers that a test may crash, and links to them that it may cut.

use std::{fs, process::Command};

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

/// A PostgreSQL or a Redis of the test's own.
pub(crate) struct Server {
    script: &'static str,
    folder: String,
}

impl Server {
    /// `script` is the name of one in `ops/`.
    pub(crate) fn create(script: &'static str) -> Self {
        Self { script, folder: output_of(script, &["create"]) }
    }

    pub(crate) fn url(&self) -> String {
        fs::read_to_string(format!("{}/url", self.folder)).unwrap().trim().to_owned()
    }

    pub(crate) fn run(&self, command: &str) {
        output_of(self.script, &[command, &self.folder]);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.run("remove");
    }
}

fn output_of(script: &str, arguments: &[&str]) -> String {
    let script = format!("{}/../../ops/{script}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// A way to the server at `url`. While the switch is on nothing passes, and the connections that it
/// cut never work again, though they stay open.
pub(crate) async fn breakable_link(url: &str) -> (String, watch::Sender<bool>) {
    let server = url.rsplit_once('@').unwrap().1.split('/').next().unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = url.replace(&server, &listener.local_addr().unwrap().to_string());
    let (switch, broken) = watch::channel(false);
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(&server).await.unwrap();
            let mut broken = broken.clone();
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = broken.wait_for(|broken| *broken) => drop(far),
                    _ = copy_bidirectional(&mut near, &mut far) => return,
                }
                std::future::pending::<()>().await;
            });
        }
    });
    (url, switch)
}
