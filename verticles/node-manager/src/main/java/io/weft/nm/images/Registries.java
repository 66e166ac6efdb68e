package io.weft.nm.images;

import io.netty.util.NetUtil;
import io.weft.cluster.host.Disk;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** What the node must know about registries, besides what skopeo knows. */
public final class Registries {
  private static final Pattern RULE = Pattern.compile("(?m)^\\s*(\\[+\\s*registr|registry\\s*=)");

  private Registries() {}

  /**
   * Whether {@code HOST[:PORT]} is on this machine, and so may speak plain HTTP. No name is looked
   * up, since a false answer from the DNS must not turn off TLS.
   */
  public static boolean isLoopback(String registry) {
    String host = registry.replaceFirst(":\\d+$", "");
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    return address == null ? host.equals("localhost") : address.isLoopbackAddress();
  }

  /**
   * Whether the host's settings, as in {@code /etc/containers}, may mirror, rename or block a
   * registry. Only skopeo knows then whom to ask. This blocks.
   */
  public static boolean haveRules(Path settings) throws IOException {
    List<Path> files = new ArrayList<>(Disk.list(settings.resolve("registries.conf.d")));
    files.add(settings.resolve("registries.conf"));
    for (Path file : files) {
      if (Files.isRegularFile(file)
          && RULE.matcher(Files.readString(file, StandardCharsets.ISO_8859_1)).find()) {
        return true;
      }
    }
    return false;
  }
}
