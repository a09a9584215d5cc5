//! A certificate and its key, which are read again when they are renewed.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig, crypto,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

#[derive(Debug, thiserror::Error)]
pub enum CertificateError {
    #[error("--tls-cert {0} holds no PEM certificate: {1}")]
    Chain(PathBuf, String),
    #[error("--tls-key {0} holds no unencrypted PEM private key: {1}")]
    Key(PathBuf, String),
    #[error("--tls-key does not go with --tls-cert: {0}")]
    Pair(#[from] tokio_rustls::rustls::Error),
}

pub struct TlsCertificate {
    /// The chain and the key.
    files: [PathBuf; 2],
    modified: [Option<SystemTime>; 2],
    acceptor: TlsAcceptor,
}

impl TlsCertificate {
    pub fn read(chain: &Path, key: &Path) -> Result<Self, CertificateError> {
        let files = [chain.to_owned(), key.to_owned()];
        Ok(Self { modified: modified(&files), acceptor: load(&files)?, files })
    }

    /// A renewal writes two files, so the old pair serves until the new one is whole.
    pub(super) fn acceptor(&mut self) -> TlsAcceptor {
        let now = modified(&self.files);
        if std::mem::replace(&mut self.modified, now) != now {
            match load(&self.files) {
                Ok(renewed) => self.acceptor = renewed,
                Err(error) => tracing::warn!(%error, "keeping the old certificate"),
            }
        }
        self.acceptor.clone()
    }
}

fn modified(files: &[PathBuf; 2]) -> [Option<SystemTime>; 2] {
    files.each_ref().map(|file| file.metadata().and_then(|about| about.modified()).ok())
}

fn load([chain, key]: &[PathBuf; 2]) -> Result<TlsAcceptor, CertificateError> {
    let no_chain = |cause: String| CertificateError::Chain(chain.clone(), cause);
    let certificates =
        CertificateDer::pem_file_iter(chain).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let certificates = certificates.map_err(|error| no_chain(error.to_string()))?;
    if certificates.is_empty() {
        return Err(no_chain("it has no BEGIN CERTIFICATE line".into()));
    }
    let key = PrivateKeyDer::from_pem_file(key)
        .map_err(|error| CertificateError::Key(key.clone(), error.to_string()))?;
    let config =
        ServerConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(certificates, key)?;
    Ok(Arc::new(config).into())
}
