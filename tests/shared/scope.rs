//! A PATH spares the other jobs their rules, and must lose no finding by that.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::test_infra;

#[test]
fn a_file_alone_has_the_findings_that_it_has_in_the_whole_tree() {
    let tree = test_infra();
    let all = tree.check(&[]).findings("");
    let of_rule = BTreeMap::from_iter(all.iter().map(|it| (it["rule"].as_str(), it["file"].as_str().unwrap())));
    assert!(of_rule.len() > 20);
    of_rule.par_iter().for_each(|(_, &file)| {
        let alone = tree.check(&[file]).findings("");
        let [expected, found] = [&all, &alone].map(|list| Vec::from_iter(list.iter().filter(|it| it["file"] == file)));
        assert_eq!(found, expected, "{file}");
    });
}
