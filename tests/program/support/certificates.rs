//! Certificate authorities that nobody else trusts.

use super::{
    arguments::{Arguments, args},
    files::{scratch_file, scratch_path},
    process::output_of,
};

/// The paths of a certificate and its key, in PEM.
pub(crate) struct TlsFiles {
    pub(crate) certificate: String,
    pub(crate) key: String,
}

impl TlsFiles {
    fn generate(name: &str, flags: impl Arguments) -> Self {
        let certificate = scratch_path("certificate.pem");
        let key = scratch_path("key.pem");
        // The system's configuration would make every certificate an authority.
        let config = scratch_file("empty.cnf", "[req]\ndistinguished_name = name\n[name]\n");
        let request = args!["req", "-x509", "-config", config, "-subj", format!("/CN={name}")];
        let new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
        output_of("openssl", args![request, "-out", certificate, new_key, "-keyout", key, flags]);
        Self { certificate, key }
    }
}

pub(crate) struct CertificateAuthority {
    files: TlsFiles,
}

impl CertificateAuthority {
    pub(crate) fn new(name: &str) -> Self {
        let extensions =
            ["-addext", "basicConstraints=critical,CA:TRUE", "-addext", "keyUsage=keyCertSign"];
        Self { files: TlsFiles::generate(name, extensions) }
    }

    /// The file that its clients trust.
    pub(crate) fn certificate(&self) -> &str {
        &self.files.certificate
    }

    /// The files for a server.
    pub(crate) fn issue(&self, ip: &str) -> TlsFiles {
        let signer = args!["-CA", self.files.certificate, "-CAkey", self.files.key];
        TlsFiles::generate(ip, args!["-addext", format!("subjectAltName=IP:{ip}"), signer])
    }
}
