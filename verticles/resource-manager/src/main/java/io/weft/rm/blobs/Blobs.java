package io.weft.rm.blobs;

import io.weft.cluster.bus.ControlBus;
import io.weft.journal.Journal;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.rm.state.ReplicatedState;

/** The parts that keep one ResourceManager's blobs. */
public record Blobs(
    DiskWatch disk,
    BlobStore store,
    BlobReplicator replicator,
    BlobCollector collector,
    DiskSpace space,
    LogArchive logs) {
  /** Makes the parts, and starts none of them. */
  public static Blobs of(
      ResourceManagerSettings settings,
      ControlBus bus,
      Journal journal,
      ReplicatedState state,
      DiskWatch disk) {
    BlobStore store = new BlobStore(bus.vertx(), BlobStore.folderIn(settings.dataDir()));
    BlobReplicator replicator =
        new BlobReplicator(settings.id(), store, disk, bus, journal, state::quorum);
    BlobCollector collector = new BlobCollector(settings, state, store);
    DiskSpace space =
        new DiskSpace(settings, disk, store, state::quorum, collector::lingeringBytes);
    return new Blobs(
        disk, store, replicator, collector, space, new LogArchive(state, store, replicator, space));
  }
}
