package io.weft.rm;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.cluster.Network;
import io.weft.cluster.SettingTypes;
import io.weft.engine.Limits;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.Section;
import java.nio.file.Path;
import java.time.Duration;

/**
 * A ResourceManager's settings. {@code config/rm.yaml} explains each.
 *
 * @param file where they were read from
 */
public record ManagerSettings(
    Path file,
    String cluster,
    String id,
    Path dataDir,
    Path keyFile,
    Network network,
    String scheduler,
    Limits limits,
    long maxUploadBytes) {
  private static final Network DEFAULT_NETWORK =
      new Network(
          Network.LOOPBACK,
          Network.LOOPBACK,
          Network.DEFAULT_HTTP_PORT,
          Network.DEFAULT_BUS_PORT,
          0,
          Network.DEFAULT_MEMBER_PORT,
          false);

  public static ManagerSettings read(Path file) {
    Section settings =
        Documents.read(file)
            .section(
                "cluster",
                "id",
                "dataDir",
                "keyFile",
                "network",
                "scheduler",
                "nodeTimeout",
                "restartGrace",
                "masterAttempts",
                "maxLiveApps",
                "keepFinishedApps",
                "maxUpload");
    Path dataDir = settings.require("dataDir").as(SettingTypes.pathBeside(file));
    Limits defaults = Limits.DEFAULT;
    return new ManagerSettings(
        file.toAbsolutePath().normalize(),
        settings.get("cluster", SettingTypes::name).orElse("weft"),
        settings.get("id", SettingTypes::name).orElse("rm1"),
        dataDir,
        settings
            .get("keyFile", SettingTypes.pathBeside(file))
            .orElse(dataDir.resolve("cluster.key")),
        Network.read(settings.at("network"), DEFAULT_NETWORK, () -> Network.LOOPBACK),
        settings.get("scheduler", SettingTypes::name).orElse("fifo"),
        new Limits(
            settings
                .get("nodeTimeout", SettingTypes.durationOfAtLeast(Duration.ofSeconds(1)))
                .orElse(defaults.nodeTimeout()),
            settings.get("restartGrace", Durations::parse).orElse(defaults.restartGrace()),
            settings.integer("masterAttempts", 1, 100, defaults.masterAttempts()),
            settings.integer("maxLiveApps", 1, 1_000_000, defaults.liveApps()),
            settings.integer("keepFinishedApps", 1, 100_000, defaults.finishedApps())),
        settings.get("maxUpload", Sizes::parse).orElse(Sizes.GIB));
  }
}
