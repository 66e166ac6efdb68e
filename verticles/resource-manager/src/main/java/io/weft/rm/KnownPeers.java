package io.weft.rm;

import io.vertx.core.Context;
import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Network;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.protocol.Codec;
import io.weft.protocol.Versions;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.IoErrors;
import io.weft.rm.settings.ResourceManagerSettings;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the addresses of the group's members in a file, for the next start. A member's settings may
 * be older than the group, and list none of the members that are left.
 */
public final class KnownPeers {
  private static final Logger LOG = LoggerFactory.getLogger(KnownPeers.class);
  private static final String FILE = "peers.json";
  private static final int VERSION = 1;

  /** The file's content. Each address is as in {@code resourceManagers}. */
  public record Stored(int version, List<String> addresses) {
    public Stored {
      addresses = List.copyOf(addresses);
    }
  }

  private final ResourceManagerSettings settings;
  private final Context context;
  private List<String> last = List.of();

  KnownPeers(ResourceManagerSettings settings, Context context) {
    this.settings = settings;
    this.context = context;
  }

  /**
   * Where to look for the others: at the settings' addresses, and at the last known. This blocks.
   */
  public static List<InetSocketAddress> seeds(ResourceManagerSettings settings) {
    Path file = settings.dataDir().resolve(FILE);
    if (settings.groupSize() == 1 || Files.notExists(file)) {
      return settings.resourceManagers();
    }
    try {
      Stored stored = Codec.decode(Documents.bytesOf(file), Stored.class);
      if (stored.version() != VERSION) {
        throw Refusal.invalid(Versions.mismatch("it", stored.version(), VERSION));
      }
      return Stream.concat(
              settings.resourceManagers().stream(),
              stored.addresses().stream().map(Network::parseAddress))
          .distinct()
          .toList();
    } catch (IllegalArgumentException | Refusal unreadable) {
      LOG.warn("{} is ignored, and written anew: {}", file, unreadable.getMessage());
      return settings.resourceManagers();
    }
  }

  /** Call this on one thread only. The file is written in the background. */
  void update(QuorumStatus status) {
    List<String> addresses =
        status.members().stream()
            .map(QuorumStatus.Member::info)
            .filter(Objects::nonNull)
            .map(MemberInfo::memberAddress)
            .toList();
    if (settings.groupSize() == 1 || !status.isInSync(settings.id()) || addresses.equals(last)) {
      return;
    }
    last = addresses;
    Path file = settings.dataDir().resolve(FILE);
    context
        .executeBlocking(
            () -> {
              Disk.replace(file, Codec.encode(new Stored(VERSION, addresses)));
              return file;
            })
        .onFailure(cause -> LOG.warn("cannot write {}: {}", file, IoErrors.describe(cause)));
  }
}
