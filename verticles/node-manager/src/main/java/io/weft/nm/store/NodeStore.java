package io.weft.nm.store;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FolderLock;
import io.weft.nm.isolation.Cgroups;
import io.weft.nm.isolation.ProcessTable;
import io.weft.protocol.Codec;
import io.weft.protocol.document.IoErrors;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Locks a NodeManager's data folder, and keeps the node's id, epoch and cgroup roots in it. Calls
 * block.
 */
public final class NodeStore implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeStore.class);

  /** Takes over the containers that an earlier NodeManager launched. */
  public interface Adopter {
    /** Returns false if the container's launch never got as far as a process. */
    boolean adopt(ContainerId id, ContainerRecord record) throws IOException;
  }

  private final ProcessTable processes = new ProcessTable();
  private final NodeFolder folder;
  private final FolderLock lock;
  private NodeRecord record;

  private NodeStore(NodeFolder folder, FolderLock lock) throws IOException {
    this.folder = folder;
    this.lock = lock;
    record = readRecord(folder.nodeRecord());
  }

  /** {@code forOtherUsers} says whether containers run as users other than this process's. */
  public static NodeStore open(Path dataDir, boolean forOtherUsers) throws IOException {
    FolderLock lock = FolderLock.acquire(dataDir);
    try {
      return new NodeStore(NodeFolder.create(dataDir.toRealPath(), forOtherUsers), lock);
    } catch (IOException | RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  public NodeFolder folder() {
    return folder;
  }

  public ProcessTable processes() {
    return processes;
  }

  public synchronized String storeId() {
    return record.storeId();
  }

  /** Stores an epoch durably. Refuses the epoch if the node has already seen a later one. */
  public synchronized void acceptEpoch(long epoch) throws IOException {
    if (epoch < record.epoch()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the ResourceManager is at epoch %d, but this node has seen %d; if its journal was replaced, remove %s, but keep any 'volumes' in it"
              .formatted(epoch, record.epoch(), folder.root()));
    }
    save(epoch, record.cgroupRoots());
  }

  /**
   * Stores a cgroup root, so that the root is swept even if the next NodeManager has another base.
   */
  public synchronized void own(Cgroups root) throws IOException {
    save(
        record.epoch(),
        Stream.concat(record.cgroupRoots().stream(), Stream.of(root)).distinct().toList());
  }

  /**
   * Offers each container that an earlier NodeManager launched to {@code adopter}. Then removes the
   * cgroups and folders of all containers that were not adopted.
   */
  public synchronized void recover(Adopter adopter) throws IOException {
    Set<String> names = new HashSet<>();
    for (Path path : Disk.list(folder.containers())) {
      String name = path.getFileName().toString();
      Optional<ContainerRecord> adopted = ContainerId.parse(name).flatMap(id -> offer(id, adopter));
      if (adopted.isPresent()) {
        names.add(name);
        adopted.map(ContainerRecord::spare).ifPresent(spare -> names.add(spare.toString()));
      } else {
        removeLeftover(path);
      }
    }
    for (Cgroups root : record.cgroupRoots()) {
      root.sweep(names);
    }
    for (Path containerDir : Disk.list(folder.work())) {
      String name = containerDir.getFileName().toString();
      if (ContainerId.parse(name).isPresent() && !names.contains(name)) {
        removeLeftover(containerDir);
      }
    }
  }

  /** Removes all files of an ended container except its logs. */
  public void forget(ContainerId id) throws IOException {
    Files.deleteIfExists(folder.containerRecord(id));
    Disk.deleteTree(folder.stateDir(id));
    Disk.deleteTree(folder.containerDir(id));
  }

  /** Unlocks the folder. Containers keep running, and keep their cgroups. */
  @Override
  public synchronized void close() throws IOException {
    try (lock) {
      List<Cgroups> remaining = new ArrayList<>();
      for (Cgroups root : record.cgroupRoots()) {
        if (!root.removeIfEmpty()) {
          remaining.add(root);
        }
      }
      save(record.epoch(), remaining);
      folder.removeWorkIfEmpty();
    }
  }

  /** A leftover that cannot be removed must not keep the node from starting. */
  private static void removeLeftover(Path path) {
    try {
      Disk.deleteTree(path);
    } catch (IOException e) {
      LOG.warn("cannot remove {}: {}", path, IoErrors.cause(e));
    }
  }

  /**
   * Returns the container's record, or nothing if the container has to be removed. Only a record in
   * a later format keeps the node from starting.
   */
  private Optional<ContainerRecord> offer(ContainerId id, Adopter adopter) {
    try {
      ContainerRecord stored = NodeFolder.read(folder.containerRecord(id), ContainerRecord.class);
      return adopter.adopt(id, stored) ? Optional.of(stored) : Optional.empty();
    } catch (NoSuchFileException neverLaunched) {
      return Optional.empty();
    } catch (Refusal laterFormat) {
      throw laterFormat;
    } catch (IOException | RuntimeException e) {
      LOG.warn("{} cannot be adopted, so it is stopped: {}", id, IoErrors.describe(e));
      return Optional.empty();
    }
  }

  private void save(long epoch, List<Cgroups> roots) throws IOException {
    NodeRecord changed = new NodeRecord(NodeFolder.VERSION, record.storeId(), epoch, roots);
    if (!changed.equals(record)) {
      Disk.replace(folder.nodeRecord(), Codec.encode(changed));
      record = changed;
    }
  }

  private static NodeRecord readRecord(Path file) throws IOException {
    if (Files.notExists(file)) {
      Disk.replace(
          file,
          Codec.encode(
              new NodeRecord(NodeFolder.VERSION, UUID.randomUUID().toString(), 0, List.of())));
    }
    try {
      return NodeFolder.read(file, NodeRecord.class);
    } catch (IllegalArgumentException e) {
      throw Refusal.failed(
          file
              + " is damaged: "
              + IoErrors.describe(e)
              + "; remove it, and the node makes another");
    }
  }
}
