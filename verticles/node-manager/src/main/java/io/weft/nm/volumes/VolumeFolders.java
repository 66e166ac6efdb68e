package io.weft.nm.volumes;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.Codec;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The layout of a node's volumes. Each has a folder that is named after its id, with its record and
 * its {@code data}. Only {@code data} belongs to the container's user, who therefore cannot swap it
 * for a link. Calls block.
 */
final class VolumeFolders {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeFolders.class);
  private static final String TRAVERSABLE = "rwx--x--x";
  private static final String RECORD = "volume.json";
  private static final String DELETED = ".deleted-";

  /** Unlike {@code /var/tmp}, this place is never cleaned by the system. */
  private static final Path SHARED_PLACE = Path.of("/var/lib");

  private final Map<String, VolumeInfo> records = new ConcurrentHashMap<>();

  /** The volumes whose damaged record has been logged. */
  private final Set<String> damaged = ConcurrentHashMap.newKeySet();

  private final Path root;

  VolumeFolders(Path root) {
    this.root = root;
  }

  Path dataOf(String id) {
    return root.resolve(id).resolve("data");
  }

  /** The volumes that have both their record and their data. */
  List<VolumeInfo> list() throws IOException {
    List<VolumeInfo> found = new ArrayList<>();
    for (Path folder : Disk.list(root)) {
      String id = folder.getFileName().toString();
      if (!id.startsWith(DELETED) && Files.isDirectory(dataOf(id))) {
        recordOf(id).ifPresent(found::add);
      }
    }
    return found;
  }

  /** The record is written last, so a volume that was only half made is not listed. */
  void create(VolumeInfo volume, @Nullable Account account) throws IOException {
    if (recordOf(volume.id()).isPresent() && Files.isDirectory(dataOf(volume.id()))) {
      return;
    }
    createRoot(account);
    FileOwners.permit(Files.createDirectories(root.resolve(volume.id())), TRAVERSABLE);
    Path data = Disk.createPrivateFolder(dataOf(volume.id()));
    if (account != null) {
      account.giveFile(data, "rwx------");
    }
    save(volume);
    Disk.sync(root);
    Disk.sync(requireNonNull(root.getParent()));
  }

  /**
   * Returns the path that a container gets. It has no link in it that the user could not follow.
   */
  Path open(VolumeInfo volume, @Nullable Account account) throws IOException {
    Path data = dataOf(volume.id()).toRealPath();
    if (account != null && account.uid() != 0 && FileOwners.uidOf(data) != account.uid()) {
      throw Refusal.invalid(
          "its volume %s belongs to another Unix user; on the node, run 'chown -R %s: %s'"
              .formatted(volume.fullName(), account.name(), data));
    }
    if (!recordOf(volume.id()).equals(Optional.of(volume))) {
      save(volume);
    }
    return data;
  }

  /** Takes a volume out of the list at once. {@link #removeDeleted} frees its room. */
  void delete(String id) throws IOException {
    records.remove(id);
    if (Files.exists(root.resolve(id))) {
      Files.move(root.resolve(id), root.resolve(DELETED + UUID.randomUUID()));
      Disk.sync(root);
    }
  }

  void removeDeleted() throws IOException {
    for (Path folder : Disk.list(root)) {
      if (folder.getFileName().toString().startsWith(DELETED)) {
        Disk.deleteTree(folder);
      }
    }
  }

  /** If the user cannot reach the data folder, as beneath a home folder, the root is a link. */
  private void createRoot(@Nullable Account account) throws IOException {
    if (Files.exists(root, LinkOption.NOFOLLOW_LINKS)) {
      if (!Files.isDirectory(root)) {
        throw new IOException(root + " leads to no folder; mount its disk, or remove the link");
      }
      return;
    }
    if (account != null
        && account.uid() != 0
        && FileOwners.barrierTo(requireNonNull(root.getParent())).isPresent()) {
      Files.createSymbolicLink(root, Files.createTempDirectory(SHARED_PLACE, "weft-volumes-"));
    } else {
      Files.createDirectory(root);
    }
    FileOwners.permit(root, TRAVERSABLE);
  }

  private void save(VolumeInfo volume) throws IOException {
    Disk.replace(
        root.resolve(volume.id()).resolve(RECORD),
        Codec.encode(new VolumeRecord(NodeFolder.VERSION, volume)));
    records.put(volume.id(), volume);
  }

  /** A damaged record makes its volume count as missing, and leaves the other volumes usable. */
  private Optional<VolumeInfo> recordOf(String id) {
    Path file = root.resolve(id).resolve(RECORD);
    if (!Files.exists(file)) {
      records.remove(id);
    } else if (!records.containsKey(id)) {
      try {
        VolumeInfo volume = NodeFolder.read(file, VolumeRecord.class).volume();
        if (volume != null && id.equals(volume.id())) {
          records.put(id, volume);
        }
      } catch (IOException | IllegalArgumentException | Refusal e) {
        if (damaged.add(id)) {
          LOG.warn("cannot read {}: {}", file, IoErrors.describe(e));
        }
      }
    }
    return Optional.ofNullable(records.get(id));
  }
}
