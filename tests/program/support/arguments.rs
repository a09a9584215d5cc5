//! Command lines made of texts, numbers, JSON values and lists of these.

use serde_json::Value;

/// One or more words of a command line.
pub(crate) trait Arguments {
    fn to_args(&self) -> Vec<String>;
}

/// A `Vec<String>` of mixed [`Arguments`], which it only borrows. Lists are spliced in:
/// `args!["serve", FREE_PORTS, "--bots", 4]`. Texts alone need no macro: `["admin", "nodes"]`.
macro_rules! args {
    () => { Vec::<String>::new() };
    ($($part:expr),+ $(,)?) => { [$($crate::support::Arguments::to_args(&$part)),+].concat() };
}
pub(crate) use args;

macro_rules! one_word {
    ($($type:ty),+) => {$(
        impl Arguments for $type {
            fn to_args(&self) -> Vec<String> {
                vec![self.to_string()]
            }
        }
    )+};
}
one_word!(str, String, i32, i64, u16, u32, u64, usize, f64);

/// A string goes without its quotes.
impl Arguments for Value {
    fn to_args(&self) -> Vec<String> {
        match self {
            Value::String(text) => vec![text.clone()],
            Value::Number(number) => vec![number.to_string()],
            other => panic!("{other} cannot be an argument"),
        }
    }
}

impl<T: Arguments + ?Sized> Arguments for &T {
    fn to_args(&self) -> Vec<String> {
        T::to_args(self)
    }
}

impl<T: Arguments> Arguments for [T] {
    fn to_args(&self) -> Vec<String> {
        self.iter().flat_map(T::to_args).collect()
    }
}

impl<T: Arguments, const N: usize> Arguments for [T; N] {
    fn to_args(&self) -> Vec<String> {
        self.as_slice().to_args()
    }
}

impl<T: Arguments> Arguments for Vec<T> {
    fn to_args(&self) -> Vec<String> {
        self.as_slice().to_args()
    }
}
