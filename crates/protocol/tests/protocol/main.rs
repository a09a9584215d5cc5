mod codecs;
mod modes;
mod signing;
mod text;
