//! The controller reaches the fake and its cluster, and nothing else. Nobody else gets an answer from the fake.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;

use super::{lab, with_parts};

fn status_line(fake: SocketAddr, head: &str) -> String {
    let mut stream = TcpStream::connect(fake).unwrap();
    write!(stream, "{head}\r\nHost: {fake}\r\nContent-Length: 24\r\n\r\nAction=DescribeInstances")
        .unwrap();
    BufReader::new(stream).lines().next().unwrap().unwrap()
}

#[test]
fn the_controller_reaches_only_the_fake_and_its_cluster() {
    let lab = lab();
    let mut command = lab.run_command(&[&with_parts(&lab, "steps: [wait: 4m]"), "--clock", "real"]);
    command.env("AWS_PROFILE", "production").env("AWS_ACCESS_KEY_ID", "THEUSERS");
    let running = lab.start(command);
    lab.wait_for_event("default/1", "launched");
    let controller = running.components().into_iter().find(|it| it.name == "karpenter").unwrap();

    let variables = fs::read_to_string(format!("/proc/{}/environ", controller.pid)).unwrap();
    let variables = BTreeMap::from_iter(variables.split('\0').filter_map(|it| it.split_once('=')));
    assert_eq!(variables["AWS_EC2_METADATA_DISABLED"], "true");
    assert!(!variables.contains_key("AWS_PROFILE") && variables["AWS_ACCESS_KEY_ID"] != "THEUSERS");
    assert_eq!(
        [variables["HTTP_PROXY"], variables["HTTPS_PROXY"]],
        [variables["AWS_ENDPOINT_URL"]; 2]
    );
    let address = |url: &str| url.rsplit('/').next().unwrap().parse::<SocketAddr>().unwrap();
    let fake = address(variables["AWS_ENDPOINT_URL"]);
    let kubeconfig: Value =
        serde_json::from_slice(&fs::read(variables["KUBECONFIG"]).unwrap()).unwrap();
    let cluster = address(kubeconfig["clusters"][0]["cluster"]["server"].as_str().unwrap());

    // A listener would show too, with a peer of zeros.
    let peers = BTreeSet::from_iter(controller.sockets().into_iter().map(|socket| socket.peer));
    assert_eq!(peers, [fake, cluster].map(|it| format!("0100007F:{:04X}", it.port())).into());

    let signed = |key| {
        format!(
            "POST / HTTP/1.1\r\nAuthorization: AWS4-HMAC-SHA256 Credential={key}/20260107/us-east-1/ec2/aws4_request"
        )
    };
    assert_eq!(status_line(fake, &signed(variables["AWS_ACCESS_KEY_ID"])), "HTTP/1.1 200 OK");
    assert_eq!(status_line(fake, &signed("THEUSERS")), "HTTP/1.1 401 Unauthorized");
    assert_eq!(status_line(fake, "POST / HTTP/1.1"), "HTTP/1.1 401 Unauthorized");

    // As the controller would ask its proxy for any other host. The fake passes nothing on.
    assert_eq!(
        status_line(fake, "CONNECT elsewhere.invalid:443 HTTP/1.1"),
        "HTTP/1.1 401 Unauthorized"
    );
    running.ends().exits(3).says("tried to reach elsewhere.invalid:443");
}
