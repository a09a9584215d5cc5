mod codecs;
mod signing;
