mod codecs;
mod modes;
mod signing;
