package io.weft.rm.settings;

import io.weft.api.Refusal;
import io.weft.cluster.security.KeyFiles;
import io.weft.journal.storage.DiskFolder;
import io.weft.journal.storage.JournalFile;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Keyring;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys that a ResourceManager's settings name. A lone ResourceManager makes a key file
 * that is missing, but never in place of a key that its data needs. These calls block.
 */
public final class KeySettings {
  private final DiskFolder folder;
  private final boolean alone;
  private final Supplier<ClusterKey> current;
  private final Optional<Supplier<ClusterKey>> previous;

  /** Null if the settings hold the key itself. */
  private final @Nullable Path keyFile;

  KeySettings(Path file, Section settings, Path dataDir, boolean alone) {
    Path named =
        settings.get("keyFile", TextFiles.pathBeside(file)).orElse(dataDir.resolve("cluster.key"));
    this.folder = new DiskFolder(dataDir);
    this.alone = alone;
    this.current = KeyFiles.in(file, settings, () -> named, KeyFiles::read);
    this.previous = KeyFiles.previousIn(file, settings);
    this.keyFile = settings.find("key").isPresent() ? null : named;
  }

  /** Returns the keys for the journal in the data folder, or for a first journal. */
  public Keyring forJournal() throws IOException {
    ClusterKey old = previous.map(Supplier::get).orElse(null);
    if (keyFile != null && Files.notExists(keyFile) && folder.has(JournalFile.NAME)) {
      // A journal of version 1 is not encrypted, and opens under any key.
      JournalFile.keyIdIn(folder)
          .ifPresent(id -> requireReplaced(old, folder.describe(JournalFile.NAME), id));
    }
    return read(old);
  }

  /** Returns the keys with which to restore a backup. Refuses if the backup's is not among them. */
  public Keyring forBackup(Path backup, OptionalLong keyId) throws IOException {
    if (keyId.isEmpty()) {
      return forJournal();
    }
    ClusterKey old = previous.map(Supplier::get).orElse(null);
    if (keyFile != null && Files.notExists(keyFile)) {
      requireReplaced(old, backup.toString(), keyId.getAsLong());
    }
    Keyring keys = read(old);
    keys.require(backup, keyId.getAsLong());
    return keys;
  }

  /** The key file may be missing only if the key of the data has become the previous key. */
  private void requireReplaced(@Nullable ClusterKey old, String data, long keyId) {
    if (old == null || old.id() != keyId) {
      throw Refusal.invalid(
          "%s: no such file, and %s needs the cluster key with the id %016x; put that key there, or name it as 'key' or 'keyFile'. Each node has a copy"
              .formatted(keyFile, data, keyId));
    }
  }

  private Keyring read(@Nullable ClusterKey old) {
    if (alone && keyFile != null) {
      KeyFiles.readOrCreate(keyFile);
    }
    return new Keyring(current.get(), old);
  }
}
