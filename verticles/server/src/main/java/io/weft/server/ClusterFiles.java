package io.weft.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Network;
import io.weft.cluster.host.SettingTypes;
import io.weft.cluster.security.CertificateAuthority;
import io.weft.cluster.security.KeyFiles;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.rm.access.Tokens;
import io.weft.rm.settings.ResourceManagerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes the settings of a new cluster, for {@code weft init}. The hosts' certificates are not
 * among the files, because each daemon derives its own from the key.
 */
public final class ClusterFiles {
  /** How far apart the ports of two daemons on one host are. */
  private static final int PORT_STEP = 10;

  /**
   * A ResourceManager or a witness, with its settings in {@code stem.yaml} and its data in the
   * folder {@code stem}.
   */
  public record Member(String kind, String id, String stem, String host, int port) {}

  private final List<Member> members = new ArrayList<>();
  private final String name;
  private final Path data;

  public ClusterFiles(
      String name, List<String> hosts, @Nullable String witness, int port, Path data) {
    this.data = data.toString().isEmpty() ? data : data.toAbsolutePath().normalize();
    this.name = SettingTypes.name(name);
    for (String host : hosts) {
      String id = "rm" + (members.size() + 1);
      add("rm", id, hosts.size() == 1 ? "rm" : id, Network.canonical(host.strip()), port);
    }
    if (witness != null) {
      add("witness", "witness", "witness", Network.canonical(witness.strip()), port);
    }
    if (!ResourceManagerSettings.GROUP_SIZES.contains(members.size())
        || (witness != null && hosts.size() == 1)) {
      throw new IllegalArgumentException(
          "a takeover needs a majority, so give 1, 3 or 5 hosts, or 2 or 4 and add --witness with one more");
    }
    if (members.stream().map(member -> Network.isLoopback(member.host())).distinct().count() > 1) {
      throw new IllegalArgumentException(
          "the other hosts cannot reach a loopback address; give each host's own");
    }
  }

  public List<Member> members() {
    return List.copyOf(members);
  }

  /** Refuses to replace any file, since a new key would lock every node and user out. */
  public void writeTo(Path folder) throws IOException {
    String key = KeyFiles.newKey();
    ClusterKey secret = KeyFiles.parse(key);
    String authority = CertificateAuthority.ofCluster(secret).certificate();
    Map<String, String> files = new LinkedHashMap<>();
    members.forEach(member -> files.put(member.stem() + ".yaml", manager(member, key)));
    files.put("nm.yaml", node(key));
    files.put("client.yaml", client(secret, authority));
    files.put("ca.pem", authority);
    for (String file : files.keySet()) {
      if (Files.exists(folder.resolve(file))) {
        throw new Refusal(
            Refusal.Kind.CONFLICT,
            folder.resolve(file) + " exists, and is left alone; give 'weft init' another folder");
      }
    }
    Disk.createPrivateFolder(folder);
    for (Map.Entry<String, String> file : files.entrySet()) {
      Disk.replace(folder.resolve(file.getKey()), file.getValue().getBytes(UTF_8));
    }
    Files.setPosixFilePermissions(
        folder.resolve("ca.pem"), PosixFilePermissions.fromString("rw-r--r--"));
  }

  private void add(String kind, String id, String stem, String host, int firstPort) {
    if (!Network.isReachableHost(host)) {
      throw new IllegalArgumentException(
          "'"
              + host
              + "' is not an address at which others can reach a host; write it like 10.0.0.1 or fd00::1, without a port");
    }
    int offset =
        PORT_STEP * (int) members.stream().filter(member -> member.host().equals(host)).count();
    if (firstPort < 1 || firstPort > Network.MAX_PORT - 2 - offset) {
      throw new IllegalArgumentException(
          "the port must be from 1 to " + (Network.MAX_PORT - 2 - offset));
    }
    members.add(new Member(kind, id, stem, host, firstPort + offset));
  }

  private String manager(Member member, String key) {
    return """
        # weft start %s --config %s.yaml
        # The distribution's config/rm.yaml explains every setting.
        # Whoever reads this file can do anything on the cluster.
        cluster: "%s"
        id: %s
        dataDir: %s
        resourceManagers: %s
        key: "%s"
        network:
          host: "%s"
          httpPort: %d
          busPort: %d
          memberPort: %d
          tls: true
        """
        .formatted(
            member.kind(),
            member.stem(),
            name,
            member.id(),
            dataDir(member.stem()),
            addresses("", 2),
            key,
            member.host(),
            member.port(),
            member.port() + 1,
            member.port() + 2);
  }

  private String node(String key) {
    return """
        # weft start nm --config nm.yaml
        # The distribution's config/nm.yaml explains every setting.
        # Whoever reads this file can do anything on the cluster.
        # A node is named after its host. For a second on one host, set 'id' and 'dataDir'.
        cluster: "%s"
        dataDir: %s
        resourceManagers: %s
        key: "%s"
        network:
          tls: true
        """
        .formatted(name, dataDir("nm"), addresses("", 2), key);
  }

  /** A data folder's path as a YAML value. An unusual path is quoted as JSON, which is YAML too. */
  private String dataDir(String stem) {
    String path = data.resolve(stem).toString();
    return path.matches("[\\w/.-]+") ? path : new String(Codec.encode(path), UTF_8);
  }

  private String client(ClusterKey key, String authority) {
    Vertx vertx = Vertx.vertx(ControlBus.vertxOptions());
    try {
      return """
          # An administrator's settings. Give others tokens of their own, with 'weft token create'.
          url: %s
          token: %s
          """
          .formatted(
              addresses("https://", 0),
              new Tokens(vertx, key, authority).issue(ResourceManagerDaemon.administrator()));
    } finally {
      vertx.close().await();
    }
  }

  private String addresses(String scheme, int portOffset) {
    return members.stream()
        .map(
            member ->
                '"' + scheme + Network.address(member.host(), member.port() + portOffset) + '"')
        .collect(joining(", ", "[", "]"));
  }
}
