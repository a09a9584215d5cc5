//! The stand-ins for NVIDIA's libraries, and what they saw.

use serde_json::Value;

use super::{
    files::{in_repository, read_text, scratch_file},
    process::output_of,
};

pub(crate) struct FakeNvidia {
    log: String,
    variables: Vec<(String, String)>,
}

impl FakeNvidia {
    /// `switches` are those of `ops/with-fake-nvidia`, without their prefix: `("SESSIONS", 2)`.
    pub(crate) fn new(switches: &[(&str, usize)]) -> Self {
        let log = scratch_file("nvidia.jsonl", "");
        let wrapper = in_repository("ops/with-fake-nvidia");
        let libraries = output_of(&wrapper, ["printenv", "LD_LIBRARY_PATH"]);
        let mut variables = vec![
            ("LD_LIBRARY_PATH".to_owned(), libraries),
            ("FAKE_NVIDIA_LOG".to_owned(), log.clone()),
        ];
        for (name, value) in switches {
            variables.push((format!("FAKE_NVIDIA_{name}"), value.to_string()));
        }
        Self { log, variables }
    }

    /// What a process needs to find the driver.
    pub(crate) fn variables(&self) -> Vec<(&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }

    /// Those of one kind so far. It fails if any call has broken the API's rules.
    #[track_caller]
    pub(crate) fn events(&self, kind: &str) -> Vec<Value> {
        let text = read_text(&self.log);
        let mut events = Vec::new();
        // The last line may be only half written.
        for line in text.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            let event: Value = serde_json::from_str(line).unwrap();
            assert_ne!(event["event"], "misuse", "{event}");
            if event["event"] == kind {
                events.push(event);
            }
        }
        events
    }
}
