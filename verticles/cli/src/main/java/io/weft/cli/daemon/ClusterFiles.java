package io.weft.cli.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.cluster.Authority;
import io.weft.cluster.Buses;
import io.weft.cluster.Disk;
import io.weft.cluster.KeyFiles;
import io.weft.cluster.Network;
import io.weft.cluster.SettingTypes;
import io.weft.protocol.ClusterKey;
import io.weft.web.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The files of a new cluster. Each host's certificates follow from the key, so none is among them.
 */
public record ClusterFiles(String name, String host, int port) {
  public ClusterFiles {
    SettingTypes.name(name);
    if (!Network.isReachableHost(host)) {
      throw new IllegalArgumentException(
          "'"
              + host
              + "' is not an address at which others can reach a host; write it like 10.0.0.1, without a port");
    }
    if (port < 1 || port > Network.MAX_PORT - 2) {
      throw new IllegalArgumentException("the port must be from 1 to " + (Network.MAX_PORT - 2));
    }
  }

  /** Replaces nothing, since a new key would lock every node and user out. */
  public void writeTo(Path folder) throws IOException {
    String key = KeyFiles.newKey();
    ClusterKey secret = KeyFiles.parse(key);
    String authority = Authority.ofCluster(secret).certificate();
    Map<String, String> files = new LinkedHashMap<>();
    files.put("rm.yaml", manager());
    files.put("nm.yaml", node(key));
    files.put("client.yaml", client(secret, authority));
    files.put("ca.pem", authority);
    files.put("rm/cluster.key", key + "\n");
    for (String file : files.keySet()) {
      if (Files.exists(folder.resolve(file))) {
        throw new Refusal(
            Refusal.Kind.CONFLICT,
            folder.resolve(file) + " exists, and is left alone; give 'weft init' another folder");
      }
    }
    Disk.createPrivateFolder(folder);
    Disk.createPrivateFolder(folder.resolve("rm"));
    for (Map.Entry<String, String> file : files.entrySet()) {
      Disk.replace(folder.resolve(file.getKey()), file.getValue().getBytes(UTF_8));
    }
    Files.setPosixFilePermissions(
        folder.resolve("ca.pem"), PosixFilePermissions.fromString("rw-r--r--"));
  }

  private String manager() {
    return """
        # weft start rm --config rm.yaml
        # The distribution's config/rm.yaml explains every setting.
        cluster: "%s"
        dataDir: rm
        network:
          host: "%s"
          httpPort: %d
          busPort: %d
          memberPort: %d
          tls: true
        """
        .formatted(name, host, port, port + 1, port + 2);
  }

  private String node(String key) {
    return """
        # weft start nm --config nm.yaml
        # The distribution's config/nm.yaml explains every setting.
        # Whoever reads this file can do anything on the cluster.
        # A node is named after its host. For a second on one host, set 'id' and 'dataDir'.
        cluster: "%s"
        dataDir: nm
        resourceManagers: ["%s"]
        key: "%s"
        network:
          tls: true
        """
        .formatted(name, Network.address(host, port + 2), key);
  }

  private String client(ClusterKey key, String authority) {
    Vertx vertx = Vertx.vertx(Buses.options());
    try {
      return """
          # An administrator's settings. Give others tokens of their own, with 'weft token create'.
          url: "https://%s"
          token: %s
          """
          .formatted(
              Network.address(host, port),
              new Tokens(vertx, key, authority).issue(ManagerDaemon.administrator()));
    } finally {
      vertx.close().await();
    }
  }
}
