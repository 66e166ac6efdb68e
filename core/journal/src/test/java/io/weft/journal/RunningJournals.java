package io.weft.journal;

import static io.weft.journal.Histories.history;
import static org.awaitility.Awaitility.await;

import io.weft.engine.state.Entry;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.messages.RaftRpc;
import io.weft.journal.raft.JournalSettings;
import io.weft.journal.storage.DiskFolder;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Keyring;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs journals on real threads and files, with messages that pass through the codec. */
abstract class RunningJournals {
  static final Keyring KEYS = new Keyring(new ClusterKey(new byte[32]));

  final Map<String, Member> running = new ConcurrentHashMap<>();
  final BlockingQueue<LeaderLease> leases = new LinkedBlockingQueue<>();
  final AtomicInteger rejectedAppends = new AtomicInteger();
  final Queue<WeakReference<Entry>> receivedEntries = new ConcurrentLinkedQueue<>();
  int appendsPerSnapshot = 10_000;
  @TempDir Path folder;

  @AfterEach
  void stopAll() {
    running.values().forEach(Member::close);
  }

  void startThree() throws IOException {
    List<Member> members =
        List.of(new Member("rm1", 3), new Member("rm2", 3), new Member("rm3", 3));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> members.stream().allMatch(member -> member.status.isInSync(member.name)));
  }

  LeaderLease currentLease() throws InterruptedException {
    LeaderLease lease = leases.take();
    return running.values().stream().anyMatch(member -> member.lease == lease)
            && !lease.ended().isDone()
        ? lease
        : currentLease();
  }

  Member active() {
    return running.values().stream()
        .filter(member -> member.lease != null && !member.lease.ended().isDone())
        .findFirst()
        .orElseThrow();
  }

  static void repeat(LeaderLease lease, int times) {
    IntStream.range(0, times).forEach(n -> lease.append(history(1).subList(0, 1)).join());
  }

  JournalSettings settings(String name, int size) {
    return new JournalSettings(name, KEYS, size, Duration.ofSeconds(2), appendsPerSnapshot);
  }

  Path file(String member) throws IOException {
    return Files.createDirectories(folder.resolve(member)).resolve("journal");
  }

  void copySample(String sample, String member) throws IOException {
    try (InputStream stored = getClass().getResourceAsStream(sample)) {
      Files.copy(stored, file(member));
    }
  }

  final class Member implements PeerTransport, Journal.Listener, AutoCloseable {
    final ThreadLoop thread = new ThreadLoop();
    final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    final String name;
    final DaemonVersion version;
    final Journal journal;
    volatile Consumer<PeerMessage> inbox = message -> {};
    volatile QuorumStatus status = QuorumStatus.STARTING;
    volatile LeaderLease lease;

    Member(String name, int size) throws IOException {
      this(name, size, FeatureLevel.LATEST);
    }

    Member(String name, int size, int featureLevel) throws IOException {
      this.version = DaemonVersion.heldAt(featureLevel);
      this.name = name;
      journal =
          new Journal(
              settings(name, size).atFeatureLevel(featureLevel),
              new DiskFolder(file(name).getParent()),
              thread,
              new Random());
      running.put(name, this);
      journal.start(this, this);
    }

    @Override
    public void send(String to, PeerMessage message) {
      if (message instanceof PeerMessage.Raft raft && raft.rpc() instanceof RaftRpc.AppendFailed) {
        rejectedAppends.incrementAndGet();
      }
      PeerMessage copy = Codec.decode(Codec.encode(message), PeerMessage.class);
      if (copy instanceof PeerMessage.Raft raft
          && raft.rpc() instanceof RaftRpc.AppendEntries appendEntries) {
        appendEntries.entries().stream()
            .flatMap(each -> each.entries().stream())
            .map(WeakReference::new)
            .forEach(receivedEntries::add);
      }
      Optional.ofNullable(running.get(to)).ifPresent(peer -> peer.inbox.accept(copy));
    }

    @Override
    public void sendToAll(PeerMessage message) {
      running.keySet().forEach(to -> send(to, message));
    }

    @Override
    public void listen(Consumer<PeerMessage> listener) {
      inbox = listener;
    }

    @Override
    public boolean refusesConnections(MemberInfo peer) {
      return !running.containsKey(peer.name());
    }

    @Override
    public MemberInfo memberInfo() {
      return new MemberInfo(
          name, false, "", "", 1, "", 0, List.of(), Map.of(), 0, version, "", null);
    }

    @Override
    public void elected(LeaderLease granted) {
      lease = granted;
      leases.add(granted);
    }

    @Override
    public void changed(QuorumStatus now) {
      status = now;
    }

    @Override
    public void failed(Throwable cause) {
      failure.complete(cause);
    }

    @Override
    public void close() {
      if (running.remove(name, this)) {
        journal.close().join();
        thread.close();
        leases.removeIf(granted -> granted == lease);
      }
    }
  }
}
