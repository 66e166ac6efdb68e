package io.weft.journal;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.CommittedState;
import io.weft.journal.storage.CorruptJournalException;
import io.weft.journal.storage.Folder;
import io.weft.journal.storage.JournalFile;
import io.weft.journal.storage.JournalRecord;
import io.weft.journal.storage.Leftovers;
import io.weft.journal.storage.StoredState;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Keyring;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Recovers a cluster that has lost its quorum. A stopped ResourceManager becomes the only member of
 * a new group, which the others then join with empty folders. These calls block.
 */
public final class UnsafeRecovery {
  private static final Instant EPOCH_ZERO = Instant.parse("2026-01-01T00:00:00Z");

  /** A state, and the last epoch that it knows of. */
  public record Contents(long epoch, List<Image> images) {}

  /**
   * What could be read of a journal. If {@code damage} is set, the contents end where the damage
   * begins.
   */
  public record Found(Contents contents, @Nullable String damage) {}

  private UnsafeRecovery() {}

  /** Reads all that a journal holds, including entries that were never committed. */
  public static Found read(Folder folder, Keyring keys) throws IOException {
    StoredState stored = new StoredState(FeatureLevel.LATEST);
    String damage = null;
    try {
      JournalFile.read(folder, keys, stored::applyFrame);
    } catch (CorruptJournalException found) {
      damage = found.getMessage();
    }
    if (stored.lastIndex() == 0) {
      throw Refusal.failed(
          requireNonNullElse(damage, folder.describe(JournalFile.NAME) + " is empty")
              + "; nothing can be kept of it, so use 'weft cluster restore' with a backup");
    }
    try {
      ClusterState state =
          ClusterState.restore(
              stored.snapshot().stream().flatMap(part -> part.images().stream()).toList());
      stored.log().forEach(appended -> appended.batch().entries().forEach(state::apply));
      return new Found(new Contents(stored.vote().term(), state.snapshot()), damage);
    } catch (RuntimeException e) {
      throw Refusal.failed(
          folder.describe(JournalFile.NAME)
              + " passes its checksums, but its records do not fit together ("
              + e
              + "); use another ResourceManager's, or 'weft cluster restore' with a backup");
    }
  }

  /**
   * Writes the journal of a new group of one. If the folder had a journal, returns the name under
   * which that was set aside.
   *
   * <p>Nodes refuse an epoch older than the highest that they have seen, and that number may be
   * lost. So the new epoch is taken from the clock, in seconds, which pass faster than takeovers
   * happen.
   */
  public static Optional<String> bootstrap(
      Folder folder, Keyring keys, String name, Contents contents, Instant now, Random random)
      throws IOException {
    int term =
        Math.toIntExact(
            Math.max(contents.epoch() + 1000, Duration.between(EPOCH_ZERO, now).toSeconds()));
    List<String> alone = List.of(Voter.newId(name, random));
    JournalRecord.Members members = new JournalRecord.Members(0, alone, alone);
    // The new group has removed nobody, and waits for all the members that its settings list.
    List<List<Image>> chunks =
        CommittedState.inChunks(
            contents.images().stream()
                .filter(
                    image ->
                        !(image instanceof Image.EntryImage piece
                            && piece.entry() instanceof Entry.MemberRemoved))
                .toList());
    List<JournalRecord> records = new ArrayList<>();
    for (List<Image> chunk : chunks) {
      records.add(
          new JournalRecord.SnapshotPart(1, term, records.size(), chunks.size(), members, chunk));
    }
    records.addAll(
        List.of(
            new JournalRecord.Identity(alone.get(0), true),
            members,
            new JournalRecord.Vote(term, null)));
    try (JournalFile draft =
        JournalFile.draft(folder, "draft", keys.current()).writeEach(records)) {
      draft.sync();
      Optional<String> replaced =
          folder.has(JournalFile.NAME)
              ? Optional.of(JournalFile.setAside(folder))
              : Optional.empty();
      draft.publish();
      Leftovers.encrypt(folder, keys);
      return replaced;
    }
  }
}
