package io.weft.cluster.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Versions;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads and creates the file that holds a cluster's key. The key is one line of text, so that it
 * survives being pasted.
 */
public final class KeyFiles {
  private static final String PREFIX = "weft-key-1:";
  private static final int MAX_BYTES = 1024;

  private KeyFiles() {}

  public static String newKey() {
    byte[] secret = new byte[ClusterKey.LENGTH_BYTES];
    new SecureRandom().nextBytes(secret);
    return PREFIX + HexFormat.of().formatHex(secret);
  }

  /** Parses a key. An error does not quote the text, which may be a secret with one typo. */
  public static ClusterKey parse(String text) {
    if (text.matches("weft-key-\\d{1,9}:.*")) {
      Versions.require("the cluster key", Long.parseLong(text.split("[-:]", -1)[2]), 1);
    }
    if (!text.matches(PREFIX + "\\p{XDigit}{" + 2 * ClusterKey.LENGTH_BYTES + "}")) {
      throw new IllegalArgumentException("is not a cluster key");
    }
    return new ClusterKey(HexFormat.of().parseHex(text.substring(PREFIX.length())));
  }

  /**
   * Returns a supplier of the key that the settings name: either their {@code key}, or the content
   * of their {@code keyFile}. The file is read only when the supplier is called, since it may not
   * exist yet.
   */
  public static Supplier<ClusterKey> in(
      Path settingsFile,
      Section settings,
      Supplier<Path> keyFile,
      Function<Path, ClusterKey> reader) {
    return in(settingsFile, settings, "key", keyFile, reader);
  }

  /** Likewise for {@code previousKey} and {@code previousKeyFile}, if the settings have either. */
  public static Optional<Supplier<ClusterKey>> previousIn(Path settingsFile, Section settings) {
    Optional<Path> keyFile = settings.get("previousKeyFile", TextFiles.pathBeside(settingsFile));
    if (keyFile.isEmpty() && settings.find("previousKey").isEmpty()) {
      return Optional.empty();
    }
    String remedy = "; correct 'previousKeyFile', or remove it if the change of keys is complete";
    return Optional.of(
        in(
            settingsFile,
            settings,
            "previousKey",
            keyFile::orElseThrow,
            file -> read(file, remedy)));
  }

  private static Supplier<ClusterKey> in(
      Path settingsFile,
      Section settings,
      String name,
      Supplier<Path> keyFile,
      Function<Path, ClusterKey> reader) {
    if (settings.find(name).isEmpty()) {
      Path file = keyFile.get();
      return () -> {
        ClusterKey key = reader.apply(file);
        hideFromOthers(file);
        return key;
      };
    }
    if (settings.find(name + "File").isPresent()) {
      throw settings
          .at(name + "File")
          .refusal("give '%1$s' or '%1$sFile', not both".formatted(name));
    }
    ClusterKey key = settings.require(name).as(KeyFiles::parse);
    return () -> {
      hideFromOthers(settingsFile);
      return key;
    };
  }

  /**
   * Takes away other users' access to a file that holds the key. Containers run as other users of
   * this host, and a copied file often has a wider mode than its original.
   */
  private static void hideFromOthers(Path file) {
    Logger log = LoggerFactory.getLogger(KeyFiles.class);
    try {
      if (FileOwners.othersCanRead(file)) {
        Set<PosixFilePermission> mode = Files.getPosixFilePermissions(file);
        mode.removeAll(PosixFilePermissions.fromString("------rwx"));
        Files.setPosixFilePermissions(file, mode);
        log.warn(
            "every user of this host could read the cluster's key in {}, and now cannot", file);
      }
    } catch (IOException e) {
      throw Refusal.invalid(
          "every user of this host can read the cluster's key in "
              + file
              + ", and its mode cannot be changed: "
              + IoErrors.cause(e)
              + "; chmod o-r it");
    }
  }

  public static ClusterKey readOrCreate(Path file) {
    try {
      if (Files.notExists(file)) {
        Disk.createPrivateFolder(requireNonNull(file.toAbsolutePath().getParent()));
        Disk.replace(file, (newKey() + "\n").getBytes(UTF_8));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return read(file);
  }

  public static ClusterKey read(Path file) {
    return read(file, "; copy the ResourceManager's cluster.key there, or correct 'keyFile'");
  }

  private static ClusterKey read(Path file, String remedy) {
    try (InputStream in = Files.newInputStream(file)) {
      return parse(TextFiles.decode(file.toString(), in.readNBytes(MAX_BYTES)).strip());
    } catch (IOException e) {
      throw Refusal.invalid(file + ": " + IoErrors.cause(e) + remedy);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(file + ": " + e.getMessage() + remedy);
    }
  }
}
