use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{Receiver, channel};
use std::time::SystemTime;

use super::*;
use crate::job::write;

fn open(root: &Path) -> (Cache, Receiver<Progress>) {
    let (sender, receiver) = channel();
    (Cache::new(root, Box::new(move |progress| drop(sender.send(progress)))).unwrap(), receiver)
}

fn ensure(cache: &Cache, build: impl FnOnce(&Job) -> Result<(), Error>) -> Result<PathBuf, Error> {
    cache.ensure(
        &Key { tool: "tool", version: "v1.0.0".into(), recipe: String::new() },
        Duration::ZERO,
        build,
    )
}

fn builds(job: &Job) -> Result<(), Error> {
    let program = job.output().join("program");
    write(&program, "code")?;
    fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).cannot("write", &program)
}

fn must_not_build(_: &Job) -> Result<(), Error> {
    panic!("the entry was built again")
}

#[test]
fn the_root_follows_the_environment() {
    for (variables, expected) in [
        ("CHURNLAB_CACHE=/a XDG_CACHE_HOME=/b HOME=/c", Some("/a")),
        ("CHURNLAB_CACHE= XDG_CACHE_HOME=/b HOME=/c", Some("/b/churnlab")),
        ("XDG_CACHE_HOME=relative HOME=/c", Some("/c/.cache/churnlab")),
        ("", None),
    ] {
        let variables: HashMap<_, _> =
            variables.split(' ').filter_map(|pair| pair.split_once('=')).collect();
        assert_eq!(
            default_root(|name| variables.get(name).map(OsString::from)),
            expected.map(PathBuf::from)
        );
    }
}

#[test]
fn a_complete_entry_is_served_silently_and_without_writing() {
    let root = tempfile::tempdir().unwrap();
    let folder = ensure(&open(root.path()).0, builds).unwrap();
    // Files in the way of these folders stop even root from writing there.
    for name in ["locks", "logs", "tmp"] {
        remove(&root.path().join(name)).unwrap();
        write(&root.path().join(name), "").unwrap();
    }

    let (cache, progress) = open(root.path());
    assert_eq!(ensure(&cache, must_not_build).unwrap(), folder);
    assert_eq!(progress.try_iter().count(), 0);

    remove(&folder).unwrap();
    assert!(matches!(ensure(&cache, must_not_build), Err(Error::CacheNotWritable { .. })));
}

#[test]
fn a_copied_entry_is_not_mistaken_for_a_damaged_one() {
    let root = tempfile::tempdir().unwrap();
    let (cache, _) = open(root.path());
    let folder = ensure(&cache, builds).unwrap();
    File::open(folder.join("program")).unwrap().set_modified(SystemTime::now()).unwrap();
    ensure(&cache, must_not_build).unwrap();
}

#[test]
fn a_damaged_entry_is_reported_and_rebuilt() {
    type Harm = fn(PathBuf) -> io::Result<()>;
    let cases: [(&str, Harm, &str); 6] = [
        ("program", |path| fs::write(path, "co"), "program: 2 bytes instead of 4"),
        ("program", |path| fs::write(path, "coda"), "program: its content changed"),
        (
            "program",
            |path| fs::set_permissions(path, fs::Permissions::from_mode(0o644)),
            "program: not executable",
        ),
        ("program", fs::remove_file, "program: No such file"),
        ("entry.json", fs::remove_file, "entry.json: No such file"),
        ("entry.json", |path| fs::write(path, "{"), "entry.json: EOF"),
    ];
    for (file, harm, expected) in cases {
        let root = tempfile::tempdir().unwrap();
        harm(ensure(&open(root.path()).0, builds).unwrap().join(file)).unwrap();

        let (cache, progress) = open(root.path());
        let folder = ensure(&cache, builds).unwrap();
        assert_eq!(fs::read_to_string(folder.join("program")).unwrap(), "code");
        let news = progress.try_recv().unwrap().to_string();
        assert!(news.contains(expected), "{news}");
    }
}

#[test]
fn nothing_of_a_failed_or_killed_build_reaches_the_entry() {
    let root = tempfile::tempdir().unwrap();
    let (cache, _) = open(root.path());
    let mut half = PathBuf::new();
    ensure(&cache, |job| {
        half = job.output().join("half");
        write(&half, "")?;
        Err(job.failed("on purpose"))
    })
    .unwrap_err();
    assert!(!half.exists() && !cache.entries().exists());

    write(&half, "as a killed lab leaves it").unwrap();
    assert!(!ensure(&cache, builds).unwrap().join("half").exists());
}

#[test]
fn a_second_run_waits_for_the_first_and_uses_its_result() {
    let root = tempfile::tempdir().unwrap();
    let ((first, _), (second, progress)) = (open(root.path()), open(root.path()));
    std::thread::scope(|scope| {
        let mut waiter = None;
        let built = ensure(&first, |job| {
            waiter = Some(scope.spawn(|| ensure(&second, must_not_build)));
            assert!(matches!(progress.recv(), Ok(Progress::Waiting { .. })));
            builds(job)
        });
        assert_eq!(waiter.unwrap().join().unwrap().unwrap(), built.unwrap());
    });
}

#[test]
fn cancelling_ends_a_command_and_its_children() {
    let root = tempfile::tempdir().unwrap();
    let (cache, _) = open(root.path());
    let (mut reader, writer) = io::pipe().unwrap();
    std::thread::scope(|scope| {
        let command = duct::cmd!("sh", "-c", "sleep 600 & echo started; wait").stdout_file(writer);
        let build = scope.spawn(|| ensure(&cache, move |job| job.run(&command).map(drop)));
        reader.read_exact(&mut [0; b"started\n".len()]).unwrap();
        cache.cancel();
        assert!(matches!(build.join().unwrap(), Err(Error::Cancelled)));
    });
    // The pipe ends only when `sleep`, which shares it, is gone.
    assert_eq!(reader.read(&mut [0]).unwrap(), 0);
}

#[test]
fn an_archives_entry_is_used_first_and_a_damaged_one_is_built_in_the_cache() {
    let (archive, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let bundled = ensure(&open(archive.path()).0, builds).unwrap();
    let (mut cache, progress) = open(root.path());
    cache.bundled = Some(archive.path().join(TOOLS_FOLDER));
    assert_eq!(ensure(&cache, must_not_build).unwrap(), bundled);
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);

    write(&bundled.join("program"), "cut").unwrap();
    assert!(ensure(&cache, builds).unwrap().starts_with(root.path()));
    assert!(matches!(progress.try_recv(), Ok(Progress::Damaged { .. })));
}
