package io.weft.yarn.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.weft.cluster.host.Network;
import io.weft.protocol.Blob;
import io.weft.rm.access.Token;
import io.weft.rm.service.MemberStatus;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.SecurityUtil;

/**
 * Writes the Hadoop configuration that tells clients and containers where the gateways are, and
 * where Hadoop's jars are on the nodes.
 */
public record SiteFiles(MemberStatus member, TokenSigners signers) {
  public static final String CLIENT_PORT = "yarn-client";
  public static final String MASTER_PORT = "yarn-master";

  private static final String CLASS_PATH = "$HADOOP_CONF_DIR,$WEFT_HADOOP_CLASSPATH";

  public Map<String, Blob> forClient(Token token) {
    String services =
        gateways().stream()
            .map(
                info ->
                    SecurityUtil.buildTokenService(
                            NetUtils.createSocketAddr(address(info, CLIENT_PORT)))
                        .toString())
            .collect(joining(","));
    Credentials credentials = new Credentials();
    credentials.addToken(
        new Text("weft"), signers.clients().issue(TokenSigners.identifierOf(token), services));
    // There is no history server. A client would wait for one unless the address is empty.
    String mapReduce =
        xml(
            Map.of(
                "mapreduce.framework.name",
                "yarn",
                "mapreduce.application.classpath",
                CLASS_PATH,
                "mapreduce.jobhistory.address",
                "",
                "yarn.app.mapreduce.am.staging-dir",
                stagingRoot() + "/weft-staging-${user.name}"));
    return Map.of(
        "yarn-site.xml",
        new Blob(yarnSite().getBytes(UTF_8)),
        "mapred-site.xml",
        new Blob(mapReduce.getBytes(UTF_8)),
        "credentials",
        new Blob(LaunchTranslator.bytesOf(credentials)));
  }

  public String yarnSite() {
    List<MemberStatus.Address> gateways = gateways();
    Map<String, String> site = new TreeMap<>();
    site.put("yarn.application.classpath", CLASS_PATH);
    site.put("yarn.resourcemanager.connect.retry-interval.ms", "200");
    site.put("yarn.client.application-client-protocol.poll-interval-ms", "20");
    if (gateways.size() > 1) {
      site.put("yarn.resourcemanager.ha.enabled", "true");
      site.put(
          "yarn.resourcemanager.ha.rm-ids",
          gateways.stream().map(SiteFiles::idOf).collect(joining(",")));
      site.put("yarn.client.failover-sleep-base-ms", "100");
      site.put("yarn.client.failover-sleep-max-ms", "500");
    }
    for (MemberStatus.Address info : gateways) {
      String suffix = gateways.size() > 1 ? "." + idOf(info) : "";
      site.put("yarn.resourcemanager.address" + suffix, address(info, CLIENT_PORT));
      site.put("yarn.resourcemanager.scheduler.address" + suffix, address(info, MASTER_PORT));
      site.put(
          "yarn.resourcemanager.webapp.address" + suffix, URI.create(info.url()).getAuthority());
    }
    return xml(site);
  }

  /**
   * Every user may write to /tmp in HDFS. A cluster on loopback usually has no HDFS, and stages on
   * the host's own disk, whose /tmp no container sees.
   */
  private String stagingRoot() {
    return gateways().stream().allMatch(info -> Network.isLoopback(hostOf(info)))
        ? "/var/tmp"
        : "/tmp";
  }

  private List<MemberStatus.Address> gateways() {
    return member.members().stream()
        .filter(info -> info.gatewayPorts().containsKey(CLIENT_PORT))
        .toList();
  }

  private static String idOf(MemberStatus.Address info) {
    return info.id().replace('.', '-');
  }

  private static String address(MemberStatus.Address info, String port) {
    return URI.create(info.url()).getHost() + ":" + info.gatewayPorts().get(port);
  }

  private static String hostOf(MemberStatus.Address info) {
    return URI.create(info.url()).getHost().replaceAll("[\\[\\]]", "");
  }

  private static String xml(Map<String, String> properties) {
    return new TreeMap<>(properties)
        .entrySet().stream()
            .map(
                each ->
                    "  <property><name>%s</name><value>%s</value></property>\n"
                        .formatted(each.getKey(), each.getValue()))
            .collect(
                joining(
                    "",
                    "<?xml version=\"1.0\"?>\n<!-- Written anew by each 'weft yarn env'. -->\n<configuration>\n",
                    "</configuration>\n"));
  }
}
