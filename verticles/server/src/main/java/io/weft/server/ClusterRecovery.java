package io.weft.server;

import io.weft.api.Refusal;
import io.weft.cluster.host.FolderLock;
import io.weft.engine.state.ClusterState;
import io.weft.journal.UnsafeRecovery;
import io.weft.journal.storage.DiskFolder;
import io.weft.journal.storage.JournalFile;
import io.weft.protocol.Keyring;
import io.weft.rm.blobs.Backup;
import io.weft.rm.settings.ResourceManagerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Gives a stopped ResourceManager a new journal, of which it is the only member. The other
 * ResourceManagers then join it with empty journals.
 */
public final class ClusterRecovery {
  private final ResourceManagerSettings settings;
  private final Teardown teardown;
  private final Consumer<String> notices;

  /** Reads the ResourceManager's settings from the file {@code config}. */
  public ClusterRecovery(Path config, Teardown teardown, Consumer<String> notices) {
    this.settings = ResourceManagerSettings.read(config);
    this.teardown = teardown;
    this.notices = notices;
  }

  /** Takes the state and the uploads from a backup. */
  public void fromBackup(Path backup) throws IOException {
    if (!Files.isRegularFile(backup)) {
      throw Refusal.invalid(backup + ": no such file");
    }
    Keyring keys = settings.keys().forBackup(backup, Backup.keyIdOf(backup));
    teardown.add(FolderLock.acquire(settings.dataDir()));
    writeJournal(keys, Backup.unpack(backup, keys, settings.dataDir()));
  }

  /** Takes the state from the ResourceManager's own journal, up to the first damage. */
  public void fromJournal() throws IOException {
    teardown.add(FolderLock.acquire(settings.dataDir()));
    Path journal = settings.dataDir().resolve(JournalFile.NAME);
    if (Files.notExists(journal)) {
      throw new NoSuchFileException(journal.toString());
    }
    Keyring keys = settings.keys().forJournal();
    UnsafeRecovery.Found found = UnsafeRecovery.read(new DiskFolder(settings.dataDir()), keys);
    if (found.damage() != null) {
      notices.accept(found.damage() + "; all that was written after that is left out");
    }
    writeJournal(keys, found.contents());
  }

  private void writeJournal(Keyring keys, UnsafeRecovery.Contents contents) throws IOException {
    int apps = ClusterState.restore(contents.images()).apps().size();
    Optional<String> replaced =
        UnsafeRecovery.bootstrap(
            new DiskFolder(settings.dataDir()),
            keys,
            settings.id(),
            contents,
            Instant.now(),
            new SecureRandom());
    notices.accept(
        settings.id()
            + " has "
            + apps
            + (apps == 1 ? " app" : " apps")
            + ", and can be started"
            + replaced.map(old -> "; its journal until now is " + old).orElse(""));
    if (settings.groupSize() > 1) {
      notices.accept(
          "before any other ResourceManager or witness starts, move the file 'journal' out of its dataDir");
    }
  }
}
