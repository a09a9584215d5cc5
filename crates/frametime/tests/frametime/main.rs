mod dialects;
mod formats;
mod harness;
mod processes;
mod published;
mod refusals;
mod statistics;
