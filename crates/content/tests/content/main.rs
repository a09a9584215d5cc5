mod bodies;
mod draft;
mod heightmaps;
mod mazes;
mod mistakes;
mod queries;
mod quests;
mod zones;
