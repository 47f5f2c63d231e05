//! Keys and a token. Each cluster has a token of its own.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rand::distr::{Alphanumeric, SampleString};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use serde_json::json;

use crate::Error;
use crate::workdir::WorkDir;

pub(crate) const SERVING_CERTIFICATE: &str = "serving.crt";
pub(crate) const SERVING_KEY: &str = "serving.key";
pub(crate) const SERVICE_ACCOUNT_KEY: &str = "service-account.key";
const AUTHORITY: &str = "authority.crt";
/// A saved cluster keeps these. The AWS provider hashes the authority with each node class, so a new one would drift every node.
pub(crate) const IDENTITY: [&str; 3] = [AUTHORITY, SERVING_CERTIFICATE, SERVING_KEY];
pub(crate) const TOKENS: &str = "tokens.csv";

pub(crate) struct Credentials {
    authority: String,
    token: String,
}

impl Credentials {
    /// Writes the API server's files, but for the [`IDENTITY`] of a saved cluster.
    pub(crate) fn create(dir: &WorkDir) -> Result<Self, Error> {
        let authority =
            fs::read_to_string(dir.path().join(AUTHORITY)).or_else(|_| write_identity(dir))?;
        let token = Alphanumeric.sample_string(&mut rand::rng(), 40);
        let signing_key = KeyPair::generate()?;
        dir.write(
            SERVICE_ACCOUNT_KEY,
            &(signing_key.serialize_pem() + &signing_key.public_key_pem()),
        )?;
        dir.write(TOKENS, &format!("{token},churnlab,churnlab,system:masters\n"))?;
        Ok(Self { authority, token })
    }

    pub(crate) fn kubeconfig(&self, port: u16) -> String {
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "churnlab",
            "contexts": [{"name": "churnlab", "context": {"cluster": "churnlab", "user": "churnlab"}}],
            "clusters": [{"name": "churnlab", "cluster": {
                "server": format!("https://127.0.0.1:{port}"),
                "certificate-authority-data": BASE64_STANDARD.encode(&self.authority),
                "disable-compression": true,
            }}],
            "users": [{"name": "churnlab", "user": {"token": self.token}}],
        })
        .to_string()
    }
}

/// Returns the authority's certificate. rcgen's default validity, 1975 to 4096, outlasts any lab time.
fn write_identity(dir: &WorkDir) -> Result<String, Error> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "churnlab");
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    let authority_key = KeyPair::generate()?;
    let serving_key = KeyPair::generate()?;
    let serving = CertificateParams::new(["127.0.0.1".to_owned()])?
        .signed_by(&serving_key, &Issuer::from_params(&authority, &authority_key))?;
    let certificate = authority.self_signed(&authority_key)?.pem();
    dir.write(SERVING_CERTIFICATE, &serving.pem())?;
    dir.write(SERVING_KEY, &serving_key.serialize_pem())?;
    dir.write(AUTHORITY, &certificate)?;
    Ok(certificate)
}
