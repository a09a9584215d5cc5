//! Content packs that a test may change.

use super::{
    files::{copy_folder, in_repository, read_text, scratch_folder, write_file},
    text::regex,
};

/// A studio's copy of the bundled game.
pub(crate) struct Pack {
    pub(crate) folder: String,
}

impl Pack {
    pub(crate) fn bundled() -> Self {
        let folder = scratch_folder();
        copy_folder(&in_repository("content"), &folder);
        Self { folder }
    }

    pub(crate) fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.folder)
    }

    pub(crate) fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        write_file(&self.path(file), contents);
    }

    /// Replaces the first match of `pattern`, and says where it was, as `path:line`. In the
    /// replacement, `${1}` is the first group.
    #[track_caller]
    pub(crate) fn edit(&self, file: &str, pattern: &str, replacement: &str) -> String {
        let path = self.path(file);
        let text = read_text(&path);
        let old = regex(pattern);
        let Some(found) = old.find(&text) else { panic!("/{pattern}/ is not in {file}") };
        self.write(file, old.replace(&text, replacement).as_bytes());
        format!("{path}:{}", text[..found.start()].split('\n').count())
    }
}
