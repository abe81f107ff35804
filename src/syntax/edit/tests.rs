use std::sync::Arc;

use super::toml::Step::{Index, Key};
use super::{Declined, toml, yaml};
use crate::base::edit::{self, Edit};
use crate::base::source::SourceFile;
use crate::syntax::yaml::{Document, Node, Value};

/// The edited text or the reason against it, which must be the same with either line end.
fn outcome(text: &str, edits: impl Fn(Arc<SourceFile>) -> Result<Vec<Edit>, Declined>) -> String {
    let [unix, windows] = [text.to_owned(), text.replace('\n', "\r\n")].map(|text| {
        let file = Arc::new(SourceFile::new("t", text));
        edits(file.clone()).map_or_else(|it| it.reason, |edits| edit::spliced(&file, 0..file.text.len(), &edits))
    });
    assert_eq!(unix.replace('\n', "\r\n"), windows);
    unix
}

fn in_yaml(text: &str, change: impl for<'d> Fn(&mut yaml::Editor<'d>, Node<'d>)) -> String {
    outcome(text, |file| {
        let document = Document::parse(file);
        let mut editor = yaml::Editor::new(&document);
        change(&mut editor, document.root());
        editor.finish()
    })
}

fn in_toml(text: &str, change: impl Fn(&mut Value)) -> String {
    outcome(text, |file| {
        let mut wanted = crate::syntax::toml::parse(&file).ok().unwrap();
        change(&mut wanted);
        toml::edited(&file, &wanted).map(|after| edit::between(&file, &after.text))
    })
}

#[test]
fn morphing_gives_what_a_person_would_write() {
    let pairs = [
        ("a: 'x' # c\nb: \"y\"\nc: z\n", "a: 'it''s' # c\nb: \"\\\"\"\nc: \"yes\"\n"),
        ("a: one\n  two\n  three\n", "a: one\n  2\n  three\n"),
        ("a: | # c\n  x\n    y\n\nb: 1\n", "a: | # c\n  x\n    z\n\n  w\n\nb: 1\n"),
        ("a: >-\n  x\n  y\nb: 1\n", "a: >-\n  x\n  y z\nb: 1\nc: 2\n"),
        ("a:\n- |\n  x\n- y\n", "a:\n- |\n  x\n- w\n- y\n"),
        ("- name: a\n  b: 1\n", "- b: 1\n"),
        ("- b: 1\n", "- a: 0\n  b: 1\n"),
        ("- a: 1\n  b: 1\n", "- c: 1\n  b: 1\n"),
        ("a:\n    b:\n      - 1\n", "a:\n    b:\n      - 1\n    c:\n        d:\n          - 2\n"),
        ("a: {} # c\nb:\nc:\n  d: 1\n", "a: # c\n  x: 1\nb: 2\nc: {}\n"),
        ("a:\nb: # c\nd:\n-\n- e\n", "a: x\nb: z # c\nd:\n- w\n- e\n"),
        ("a:\n  b:\n# c\nd: 1\n", "a:\n  b:\n  e: 1\n# c\nd: 1\n"),
        ("a: [b, 'c', d] # e\nf: {g: [], h: 1}\n", "a: ['c', d, \"x,y\"] # e\nf: {g: [1]}\ni: 1\n"),
        ("a: [\n  b,\n  c\n]\n", "a: [\n  b,\n  c,\n  d\n]\ne: 1\n"),
        ("# w\n- name: a\n\n- name: b\n\n- name: c\n", "- name: z\n\n# w\n- name: a\n\n- name: b\n"),
        ("a:\n  b: 1\nc: 1", "a:\n  b: 1\nc: 1\nd: 1\n"),
        ("# only\n", "# only\na: 1\n"),
        ("a: &x\n  k: 1\nb: *x\nc:\n  <<: *x\n", "a: &x\n  k: 2\nb: *x\nc:\n  <<: *x\n"),
        ("a: &x\n  k: 1\nb: *x\n", "a: &x\n  k: 2\nb:\n  k: 1\n"),
        ("a: &x {k: 1, l: 1}\nb:\n  <<: *x\n  m: 1\n", "a: &x {k: 1, l: 1}\nb:\n  k: 1\n  l: 2\n  m: 1\n"),
    ];
    let morphed = pairs.map(|(before, after)| {
        let wanted = Value::from(Document::of_text("t", after).root());
        in_yaml(before, |editor, root| _ = editor.morph(root, &wanted))
    });
    let wrong: Vec<_> = pairs.iter().zip(&morphed).filter(|((_, after), found)| after != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn changes_are_made_together() {
    let edited = in_yaml("- 'nmae': a b # c\n  args:\n  - x\n  old: 1\n- d\n", |editor, root| {
        let job = root.first();
        editor
            .rename(job.get("nmae"), "name")
            .morph(job.get("nmae"), &job.get("nmae").text().replacen('b', "c", 1).into())
            .remove(job.get("old"));
        editor.push(job.get("args"), "z").set(job, &["m", "k"], true).set(job, &["m", "l"], "1");
    });
    assert_eq!(edited, "- 'name': a c # c\n  args:\n  - x\n  - z\n  m:\n    k: true\n    l: \"1\"\n- d\n");
}

#[test]
fn what_would_change_more_is_declined() {
    let text = "- a: &x {k: 1}\n  b: 1\n- a: *x\n";
    let shared = in_yaml(text, |editor, root| _ = editor.set(root.first(), &["a", "k"], true));
    assert_eq!(shared, "`*x` on line 3 shares this value; write it out there, or change it by hand");
    let twice = in_yaml(text, |editor, root| _ = editor.rename(root.first().get("b"), "a"));
    assert_eq!(twice, "`a` would stand twice; join the two by hand");
    let uncovered = in_yaml("- a: 1\n  b: 1\n  a: 2\n", |editor, root| _ = editor.remove(root.first().get("a")));
    assert!(uncovered.ends_with("by hand"), "{uncovered}");
}

#[test]
fn a_lone_carriage_return_does_not_pass_for_indentation() {
    let edited = in_yaml("\r - b:\nb:\n", |editor, root| _ = editor.morph(root.first(), &Value::default()));
    assert!(edited.ends_with("by hand"), "{edited}");
}

#[test]
fn toml_keeps_its_spelling() {
    let text =
        "v = 1 # c\nl = [\n  'a', # d\n  'b'\n]\n\n[t.u]\nd.e = 1\ni = { a = 1, b.c = 2 }\n\n[[p]]\nx = 1\n\n[z]\n";
    let set = |old: &str, new: &str, path: &str, value: Value| {
        let steps = || path.split('.').map(|step| step.parse().map_or(Key(step), Index));
        assert_eq!(in_toml(text, |it| *toml::path::slot(it, steps()) = value.clone()), text.replacen(old, new, 1));
    };
    let (yes, none) = (|| Value::from(true), Value::default);
    set("1 # c", "true # c", "v", yes());
    set("'a'", "'x'", "l.0", "x".into());
    set("'b'\n", "'b',\n  true,\n", "l.2", yes());
    set("  'a', # d\n", "", "l.0", none());
    set("  'b'\n", "  \"x\",\n  'b'\n", "l", Value::list(["a", "x", "b"].map(Value::from)));
    set("d.e = 1\n", "d.e = 1\nd.f = true\n", "t.u.d.f", yes());
    set("d.e = 1\n", "", "t.u.d.e", none());
    set("b.c = 2", "b.c = 2, b.d = true", "t.u.i.b.d", yes());
    set(", b.c = 2", "", "t.u.i.b.c", none());
    set("a = 1, ", "", "t.u.i.a", none());
    set("\n[[p]]", "\n[t.w]\nk = true\n\n[[p]]", "t.w.k", yes());
    set("[z]\n", "[z]\nk = true\n", "z.k", yes());
    set("x = 1\n", "x = 1\n\n[[p]]\nx = true\n", "p.1.x", yes());
    set("\n[[p]]\nx = 1\n", "", "p.0", none());
    let rename = |key: &'static str| in_toml(text, |it| it.entries_mut()[0].0 = key.into());
    assert_eq!(rename("a b"), text.replacen("v =", "\"a b\" =", 1));
    assert!(rename("l").ends_with("by hand"));
    let both = in_toml("[a.x]\n[b]\nk = 1\n", |it| {
        *it.slot("a").slot("y") = Value::map([("n", yes())]).because_of(it.get("b"));
        *it.slot("b").slot("m") = yes();
    });
    assert_eq!(both, "[a.x]\n[b]\nk = 1\nm = true\n\n[a.y]\nn = true\n");
    let tables = "[a.b]\n[a.b.c]\nd = 1\n";
    assert_eq!(in_toml(tables, |it| it.slot("a").entries_mut()[0].0 = "x".into()), tables.replace("a.b", "a.x"));
}

/// Makes one random change somewhere inside `value`.
fn disturb(value: &mut Value, random: &mut fastrand::Rng) {
    const TEXTS: [&str; 8] = ["x", "yes", "a: b", "1.30", "# c", "it's \"so\"", "one\ntwo\n", ""];
    let text = TEXTS[random.usize(..TEXTS.len())];
    let new = match random.u8(..4) {
        0 => Value::map([("k", Value::list([text.into()]))]),
        _ => text.into(),
    };
    let size = value.items().len() + value.entries().len();
    let at = random.usize(..size.max(1));
    match (size > 0, value.is_list(), random.u8(..10)) {
        (false, _, 0..5) if !value.text().is_empty() => *value = format!("{}{text}", value.text()).into(),
        (false, ..) => *value = new,
        (_, true, 0) => drop(value.items_mut().remove(at)),
        (_, true, 1) => value.items_mut().insert(at + random.usize(..2), new),
        (_, true, _) => disturb(&mut value.items_mut()[at], random),
        (_, _, 0) => drop(value.entries_mut().remove(at)),
        (_, _, 1) => value.entries_mut().insert(at + random.usize(..2), ("added".into(), new)),
        _ => disturb(&mut value.entries_mut()[at].1, random),
    }
}

#[test]
#[ignore = "needs the shared test-infra tree; .ci/run runs it"]
fn an_edit_to_a_real_job_changes_no_other_byte_and_no_other_job() {
    let shared = std::env::var("JOBGEN_SHARED").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared").to_owned());
    let walk = ignore::WalkBuilder::new(format!("{shared}/test-infra/config/jobs")).sort_by_file_name(Ord::cmp).build();
    let (mut random, mut made, mut declined) = (fastrand::Rng::with_seed(13), 0, Vec::new());
    for path in walk.flatten().map(|entry| entry.into_path()).filter(|it| it.extension().is_some_and(|it| it == "yaml"))
    {
        let text = std::fs::read_to_string(&path).unwrap();
        let text = if random.u8(..8) == 0 { text.replace('\n', "\r\n") } else { text };
        let document = Document::parse(Arc::new(SourceFile::new(&path, &text)));
        fn jobs(document: &Document) -> Vec<Node<'_>> {
            let lists = ["presubmits", "postsubmits"].into_iter().flat_map(|kind| document.root().get(kind).entries());
            lists.chain([document.root().get("periodics")]).flat_map(Node::items).collect()
        }
        let old = jobs(&document);
        for _ in 0..old.len().min(6) {
            let index = random.usize(..old.len());
            let mut wanted: Vec<Value> = old.iter().map(|job| (*job).into()).collect();
            disturb(&mut wanted[index], &mut random);
            let edits = match yaml::Editor::new(&document).morph(old[index], &wanted[index]).finish() {
                Ok(edits) => edits,
                Err(refusal) => {
                    declined.extend((!refusal.reason.contains("shares this value")).then_some(refusal));
                    continue;
                }
            };
            let Some(after) = edit::apply(&edits).pop().map(Document::parse) else { continue };
            let new = jobs(&after);
            assert!(
                new.len() == old.len() && new.iter().zip(&wanted).all(|(job, it)| yaml::means(*job, it)),
                "{edits:?}"
            );
            let next =
                old.iter().map(|job| job.extent().start).filter(|start| *start > old[index].extent().start).min();
            let [head, tail] = [&text[..old[index].extent().start], &text[next.unwrap_or(text.len())..]];
            assert!(after.file.text.starts_with(head) && after.file.text.ends_with(tail), "{edits:?}");
            let lines = edits.iter().map(|edit| edit.at.text().lines().count().min(edit.text.lines().count()));
            assert!(document.has_aliases() || edits.len() <= 2 || lines.max() <= Some(1), "{edits:?}");
            made += 1;
        }
    }
    assert!(made > 2000 && declined.is_empty(), "{made} were made, but not {declined:#?}");
}
