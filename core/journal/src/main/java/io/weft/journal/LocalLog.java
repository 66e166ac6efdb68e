package io.weft.journal;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.journal.membership.PeerTable;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.JournalSettings;
import io.weft.journal.raft.RaftLogStore;
import io.weft.journal.raft.Replica;
import io.weft.journal.storage.CorruptJournalException;
import io.weft.journal.storage.Folder;
import io.weft.journal.storage.JournalFile;
import io.weft.journal.storage.JournalRecord;
import io.weft.protocol.Loop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This member's journal file, and the group that the file belongs to. The file may have no group
 * yet, or belong to a group that has since been replaced.
 */
final class LocalLog {
  private static final Logger LOG = LoggerFactory.getLogger(LocalLog.class);

  /**
   * A leader's last hello may be older than the membership change that added this member, so the
   * warning waits.
   */
  private static final int TICKS_BEFORE_WARNING = 100;

  private final JournalSettings settings;
  private final Folder folder;
  private final Loop loop;
  private final Random random;

  /** Null while the file is damaged. */
  private @Nullable RaftLogStore store;

  private int ticksOutsideGroup;

  LocalLog(JournalSettings settings, Folder folder, Loop loop, Random random) throws IOException {
    this.settings = settings;
    this.folder = folder;
    this.loop = loop;
    this.random = random;
    try {
      store = open();
    } catch (CorruptJournalException corruption) {
      if (settings.size() == 1) {
        throw corruption;
      }
      LOG.warn(
          "{}; the other ResourceManagers repair it once a majority of them is up. If too many have lost theirs, use 'weft cluster recover'",
          corruption.getMessage());
    }
  }

  @Nullable String id() {
    return store == null ? null : store.state().identity().orElseThrow().id();
  }

  List<String> initialVoters() {
    return store == null
        ? List.of()
        : store.state().initialVoters().map(JournalRecord.Members::members).orElse(List.of());
  }

  /**
   * Returns the store once its file is intact and belongs to a group. A damaged file is set aside
   * only when there is a leader, which proves that the other members have all that the file had.
   */
  Optional<RaftLogStore> storeOnceInGroup(PeerTable peerTable) {
    try {
      if (store == null && peerTable.leader(List.of(), 0).isPresent()) {
        LOG.warn(
            "copying the journal from the others; the damaged one is now {}",
            JournalFile.setAside(folder));
        store = open();
      }
      Optional<List<String>> found =
          store == null || !initialVoters().isEmpty()
              ? Optional.empty()
              : peerTable.initialVotersFor(requireNonNull(id()), settings.size());
      if (found.isPresent()) {
        requireNonNull(store).save(new JournalRecord.Members(0, found.get(), found.get()));
      }
      return initialVoters().isEmpty() ? Optional.empty() : Optional.ofNullable(store);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Whether an administrator has removed this member. A damaged file no longer tells the member's
   * id, so then the name must do, or the member would join again with a new file.
   */
  boolean wasRemoved(PeerTable peerTable) {
    if (store != null) {
      return peerTable.isRemoved(id());
    }
    return peerTable
        .leader(List.of(), 0)
        .filter(
            leader ->
                leader.removed().stream().map(Voter::nameIn).anyMatch(settings.name()::equals))
        .filter(
            leader -> votersOf(leader).stream().map(Voter::name).noneMatch(settings.name()::equals))
        .isPresent();
  }

  String removalNotice() {
    return "%s was removed from the cluster, and takes no part in it; stop this daemon. To bring it back, move %s away, list every member in 'resourceManagers', and start it again"
        .formatted(settings.name(), folder.describe(JournalFile.NAME));
  }

  /**
   * Logs an error if the leader does not count this member among its voters. The file is not set
   * aside automatically, because a stray ResourceManager with the cluster's key could then wipe the
   * cluster.
   */
  void warnIfObsolete(PeerTable peerTable, Replica replica) {
    Hello leader = peerTable.leader(List.of(), replica.term()).orElse(null);
    if (leader == null || votersOf(leader).stream().anyMatch(voter -> voter.id().equals(id()))) {
      ticksOutsideGroup = 0;
    } else if (++ticksOutsideGroup == TICKS_BEFORE_WARNING) {
      whyNotAdmitted(leader, replica).ifPresent(reason -> LOG.error("{}", reason));
    }
  }

  private Optional<String> whyNotAdmitted(Hello leader, Replica replica) {
    String name = leader.info().name();
    if (replica.isVoter()) {
      return Optional.of(
          "%s leads a cluster that was restored or begun without this journal, or has replaced it. To join, stop this daemon, move %s away, and start it again"
              .formatted(name, folder.describe(JournalFile.NAME)));
    }
    List<Voter> voters = votersOf(leader);
    if (voters.stream().map(Voter::name).anyMatch(settings.name()::equals)) {
      return Optional.empty();
    }
    if (leader.listed() == 1) {
      return Optional.of(
          name
              + " is set up to be alone; to join it, list all under 'resourceManagers' in its settings, and restart it");
    }
    return Voter.countNames(voters) < settings.size()
        ? Optional.empty()
        : Optional.of(
            "the cluster has %d members without this one, and 'resourceManagers' lists only %d; to join, list all of them and this one, or remove one with 'weft cluster remove'"
                .formatted(Voter.countNames(voters), settings.size()));
  }

  private static List<Voter> votersOf(Hello leader) {
    return requireNonNull(leader.leaderView()).voters();
  }

  void close(boolean healthy) {
    try (RaftLogStore closed = store) {
      if (closed != null && healthy) {
        closed.seal();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private RaftLogStore open() throws IOException {
    RaftLogStore opened = new RaftLogStore(folder, loop, settings);
    if (opened.state().identity().isEmpty()) {
      opened.save(new JournalRecord.Identity(Voter.newId(settings.name(), random), false));
    }
    String owner = Voter.nameIn(opened.state().identity().orElseThrow().id());
    if (!owner.equals(settings.name())) {
      opened.close();
      throw Refusal.invalid(
          "%s is the journal of %s, and this is %s; correct 'id', or give it an empty 'dataDir'"
              .formatted(folder.describe(JournalFile.NAME), owner, settings.name()));
    }
    return opened;
  }
}
