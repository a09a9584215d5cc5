mod formats;
mod harness;
mod processes;
mod published;
mod refusals;
mod spellings;
mod statistics;
