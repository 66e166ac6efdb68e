package io.weft.nm.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.cluster.host.FileOwners;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The folder of one unpacked image, or of its draft. The folder itself belongs to the node, so the
 * account cannot swap its entries for links. The node opens nothing beneath the entries that it
 * gives to the account. These calls block.
 */
public record ImageFolder(Path path) {
  private static final Pattern NUMBER = Pattern.compile("(?m)^(\\d{1,15})\\t");

  /** An entry counts as a block, so that empty files cannot use up the disk's inodes. */
  private static final long MIN_ENTRY_BYTES = 4 * Sizes.KIB;

  /** Where an uploaded archive must lie before it is pulled. */
  public Path archive() {
    return path.resolve("archive");
  }

  /** Where the cache notes who may have the image. */
  public Path logins() {
    return path.resolve("logins");
  }

  /** Reads a finished folder, without a walk of its tree. */
  public LocalImage read(String key, String digest) throws IOException {
    JsonNode config = Manifest.json(Files.readAllBytes(config()), "configuration");
    return new LocalImage(key, digest, root(), ImageConfig.of(config));
  }

  Path root() {
    return path.resolve("rootfs");
  }

  Path config() {
    return path.resolve("config.json");
  }

  /** Holds the layers until they are unpacked. */
  Path scratch() {
    return path.resolve("scratch");
  }

  void create(@Nullable Account account) throws IOException {
    Disk.createPrivateFolder(path);
    for (Path part : List.of(scratch(), root())) {
      FileOwners.permit(Files.createDirectory(part), "rwxr-xr-x");
      if (account != null) {
        FileOwners.give(part, account.uid(), account.gid());
      }
    }
  }

  /** How much of the disk a part takes. Files may come and go meanwhile. */
  static long bytesOf(Path part, DiskTask watch) throws IOException {
    Jail.Result result =
        Jail.withPrograms(null)
            .ignoringModes()
            .mount(part, "part")
            .run(watch, List.of("/bin/sh", "-c", "du -sk part; du -s --inodes part"));
    List<Long> numbers =
        NUMBER
            .matcher(new String(result.output(), UTF_8))
            .results()
            .map(number -> Long.valueOf(number.group(1)))
            .toList();
    if (numbers.isEmpty()) {
      throw new IOException("its node cannot measure it: " + result.errors().strip());
    }
    long entries = numbers.size() > 1 ? numbers.get(1) : 0;
    return Math.max(numbers.get(0) * Sizes.KIB, entries * MIN_ENTRY_BYTES);
  }
}
