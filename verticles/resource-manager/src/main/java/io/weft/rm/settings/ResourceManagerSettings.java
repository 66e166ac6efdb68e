package io.weft.rm.settings;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.api.Webhook;
import io.weft.cluster.host.Network;
import io.weft.cluster.host.SettingTypes;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Quotas;
import io.weft.engine.decision.StateLimits;
import io.weft.journal.raft.JournalSettings;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.Keyring;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.NotifyFormat;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import io.weft.protocol.document.Value;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A ResourceManager's settings. {@code config/rm.yaml} explains each.
 *
 * @param file where they were read from
 * @param resourceManagers all of them, or none for one that is alone
 * @param maxStorageBytes for each user, or null if that follows from the disk
 * @param yarn null unless it runs the YARN gateway
 * @param webhooks the operators', from {@code notify}
 */
public record ResourceManagerSettings(
    Path file,
    String cluster,
    String id,
    Path dataDir,
    KeySettings keys,
    List<InetSocketAddress> resourceManagers,
    Duration takeoverTimeout,
    Network network,
    Supplier<QueueConfig> queues,
    EngineLimits limits,
    long maxUploadBytes,
    long minFreeBytes,
    @Nullable Long maxStorageBytes,
    int requestsPerSecond,
    List<URI> publicUrls,
    @Nullable Yarn yarn,
    DaemonVersion version,
    List<Webhook> webhooks) {
  /** With {@code trustUserNames}, a client needs no token, and is whoever it says. */
  public record Yarn(int clientPort, int masterPort, boolean trustUserNames) {
    static @Nullable Yarn read(Value value, Network network) {
      Section yarn = value.section("enabled", "clientPort", "masterPort", "trustUserNames");
      if (yarn.flag("trustUserNames", false) && !Network.isLoopback(network.host())) {
        throw yarn.at("trustUserNames")
            .refusal("anyone could act as any user, so this is only for loopback");
      }
      return yarn.flag("enabled", false)
          ? new Yarn(
              yarn.integer("clientPort", 0, Network.MAX_PORT, 8032),
              yarn.integer("masterPort", 0, Network.MAX_PORT, 8030),
              yarn.flag("trustUserNames", false))
          : null;
    }
  }

  public static final List<Integer> GROUP_SIZES = List.of(1, 3, 5);

  /** Bounds the journal's file, and the replay at a restart. */
  private static final int APPENDS_PER_SNAPSHOT = 10_000;

  private static final Network DEFAULT_NETWORK =
      new Network(
          Network.LOOPBACK,
          Network.LOOPBACK,
          Network.DEFAULT_HTTP_PORT,
          Network.DEFAULT_BUS_PORT,
          0,
          Network.DEFAULT_MEMBER_PORT,
          false,
          Network.DEFAULT_CERTIFICATE_LIFE);

  public static ResourceManagerSettings read(Path file) {
    Section settings =
        Documents.read(file)
            .section(
                "cluster",
                "id",
                "dataDir",
                "key",
                "keyFile",
                "previousKey",
                "previousKeyFile",
                "resourceManagers",
                "takeoverTimeout",
                "network",
                "scheduler",
                "queues",
                "yarnSite",
                "nodeTimeout",
                "restartGrace",
                "massLossGrace",
                "masterAttempts",
                "maxLiveApps",
                "maxState",
                "keepFinishedApps",
                "keepFinishedFor",
                "maxUpload",
                "keepLogs",
                "maxLogs",
                "minFreeDisk",
                "users",
                "yarn",
                "publicUrls",
                "notify",
                "maxFeatureLevel");
    Section users =
        settings
            .at("users")
            .section(
                "maxPendingApps", "maxState", "maxStorage", "requestsPerSecond", "uploadPerHour");
    Path dataDir = settings.require("dataDir").as(TextFiles.pathBeside(file));

    Network network = Network.read(settings.at("network"), DEFAULT_NETWORK, () -> Network.LOOPBACK);
    List<InetSocketAddress> group = group(settings.at("resourceManagers"), network);
    Yarn yarn = Yarn.read(settings.at("yarn"), network);
    return new ResourceManagerSettings(
        file.toAbsolutePath().normalize(),
        settings.get("cluster", SettingTypes::name).orElse("weft"),
        settings.get("id", SettingTypes::name).orElse("rm1"),
        dataDir,
        new KeySettings(file, settings, dataDir, group.size() <= 1),
        group,
        settings
            .get("takeoverTimeout", SettingTypes.durationOfAtLeast(Duration.ofMillis(200)))
            .orElse(Duration.ofSeconds(1)),
        network,
        queues(settings, file),
        limits(settings, users, ports(network, group, yarn)),
        settings.get("maxUpload", Sizes::parse).orElse(Sizes.GIB),
        settings.get("minFreeDisk", Sizes::parse).orElse(256 * Sizes.MIB),
        users.get("maxStorage", Sizes::parse).orElse(null),
        users.integer("requestsPerSecond", 1, 1_000_000, 2000),
        settings.at("publicUrls").items().stream()
            .map(url -> url.as(ResourceManagerSettings::origin))
            .toList(),
        yarn,
        SettingTypes.version(settings),
        NotifyFormat.readOfCluster(settings.at("notify"), new DaemonFiles(file)));
  }

  public int groupSize() {
    return Math.max(1, resourceManagers.size());
  }

  public JournalSettings journal(Keyring keyring) {
    return new JournalSettings(id, keyring, groupSize(), takeoverTimeout, APPENDS_PER_SNAPSHOT)
        .atFeatureLevel(version.featureLevel())
        .within(Runtime.getRuntime().maxMemory());
  }

  private static EngineLimits limits(Section settings, Section users, Set<Integer> ports) {
    EngineLimits defaults = EngineLimits.DEFAULT;
    Quotas usual = defaults.quotas();
    return new EngineLimits(
            settings
                .get("nodeTimeout", SettingTypes.durationOfAtLeast(Duration.ofSeconds(1)))
                .orElse(defaults.nodeTimeout()),
            settings.get("restartGrace", Durations::parse).orElse(defaults.restartGrace()),
            settings.get("massLossGrace", Durations::parse).orElse(defaults.massLossGrace()),
            settings.integer("masterAttempts", 1, 100, defaults.masterAttempts()),
            settings.integer("maxLiveApps", 1, 1_000_000, defaults.liveApps()),
            settings.integer("keepFinishedApps", 1, 100_000, defaults.finishedApps()),
            settings
                .get("keepFinishedFor", SettingTypes.durationOfAtLeast(Duration.ofMinutes(1)))
                .orElse(defaults.finishedAge()),
            new Quotas(
                users.integer("maxPendingApps", 1, 1_000_000, usual.pendingApps()),
                users.get("uploadPerHour", Sizes::parse).orElse(usual.uploadBytesPerHour()),
                settings
                    .get("keepLogs", SettingTypes.durationOfAtLeast(Duration.ofSeconds(1)))
                    .orElse(usual.logAge()),
                settings.get("maxLogs", Sizes::parse).orElse(usual.logBytes())),
            stateLimits(settings, users))
        .withManagerPorts(ports);
  }

  private static Set<Integer> ports(
      Network network, List<InetSocketAddress> group, @Nullable Yarn yarn) {
    Set<Integer> ports =
        new HashSet<>(List.of(network.httpPort(), network.busPort(), network.memberPort()));
    group.forEach(member -> ports.add(member.getPort()));
    if (yarn != null) {
      ports.addAll(List.of(yarn.clientPort(), yarn.masterPort()));
    }
    return ports;
  }

  private static StateLimits stateLimits(Section settings, Section users) {
    StateLimits usual =
        settings
            .get("maxState", ResourceManagerSettings::stateSize)
            .map(StateLimits::of)
            .orElse(StateLimits.forHeap(Runtime.getRuntime().maxMemory()));
    return new StateLimits(
        usual.totalBytes(),
        users.get("maxState", ResourceManagerSettings::stateSize).orElse(usual.userBytes()));
  }

  /** A limit that the heap cannot hold would bring back the crash that it is there to prevent. */
  private static long stateSize(String text) {
    long bytes = Sizes.parse(text);
    long most = Runtime.getRuntime().maxMemory() / 3;
    if (bytes < Sizes.MIB || bytes > most) {
      throw new IllegalArgumentException(
          "this must be from 1 MiB to %s, a third of the heap; for more, raise -Xmx in WEFT_JAVA_OPTS"
              .formatted(Sizes.format(most)));
    }
    return bytes;
  }

  private static URI origin(String text) {
    String url = text.strip().toLowerCase(Locale.ROOT).replaceFirst("/$", "");
    if (!url.matches("https?://([a-z0-9][a-z0-9.-]*|\\[[0-9a-f:]+])(:\\d{1,5})?")) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not a URL without a path; write it like https://weft.example.org:8443");
    }
    return URI.create(url);
  }

  private static Supplier<QueueConfig> queues(Section settings, Path file) {
    String scheduler =
        settings.get("scheduler", SettingTypes::name).orElse(QueueConfig.DEFAULT_SCHEDULER);
    Optional<Path> queues = settings.get("queues", TextFiles.pathBeside(file));
    Path site = settings.get("yarnSite", TextFiles.pathBeside(file)).orElse(null);
    if (site != null && queues.isEmpty()) {
      throw settings.at("yarnSite").refusal("this goes with a queue file, and 'queues' names none");
    }
    return () ->
        queues
            .map(path -> QueueText.read(path, site).parse(scheduler))
            .orElseGet(
                () ->
                    QueueConfig.empty(file.toString(), settings.at("scheduler").line(), scheduler));
  }

  private static List<InetSocketAddress> group(Value list, Network own) {
    List<InetSocketAddress> group =
        list.items().stream().map(each -> each.as(Network::parseAddress)).distinct().toList();
    if (!group.isEmpty() && group.stream().noneMatch(each -> each.getPort() == own.memberPort())) {
      throw list.refusal(
          "it must also hold this one, as "
              + Network.address(own.advertisedHost(), own.memberPort()));
    }
    if (group.size() == 2 || group.size() == 4) {
      throw list.refusal(
          group.size()
              + " ResourceManagers survive no more failures than "
              + (group.size() - 1)
              + ", since a takeover needs a majority; add a witness on another host ('weft start witness') or one more ResourceManager, and list it here");
    }
    if (!group.isEmpty() && !GROUP_SIZES.contains(group.size())) {
      throw list.refusal("a cluster has 1, 3 or 5, and this lists " + group.size());
    }
    return group;
  }
}
