mod bodies;
mod heightmaps;
mod mazes;
mod mistakes;
mod queries;
mod quests;
mod test_pack;
mod zones;
