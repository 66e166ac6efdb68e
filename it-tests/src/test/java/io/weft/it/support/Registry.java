package io.weft.it.support;

import io.weft.cluster.host.FileOwners;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Debian's {@code docker-registry} on loopback, with one account. It ends with its {@link Weft}.
 */
public final class Registry {
  public static final String USER = "robot";

  private final String address = "127.0.0.1:" + Ports.free();
  private final String password = "pw-" + UUID.randomUUID();
  private final Set<String> built = new HashSet<>();
  private final Weft weft;
  private final Running server;

  public Registry(Weft weft) {
    this.weft = weft;
    weft.write("registry/accounts", succeed("htpasswd", "-nbB", "-C", "4", USER, password));
    weft.write(
        "registry/config.yml",
        """
        version: 0.1
        log: {level: error}
        storage: {filesystem: {rootdirectory: registry/data}}
        http: {addr: "%s"}
        auth: {htpasswd: {realm: tests, path: registry/accounts}}
        """
            .formatted(address));
    server = weft.exec("docker-registry", "serve", "registry/config.yml");
    Api anonymous = new Api("http://" + address, "none");
    Eventually.holds(() -> anonymous.send("GET", "/", ""));
  }

  public static void checkNeeds() {
    Needs.that(FileOwners.isRoot(), "needs root");
    Stream.of("docker-registry", "htpasswd", "skopeo", "umoci", "bwrap", "busybox", "dpkg")
        .forEach(Needs::program);
  }

  public String password() {
    return password;
  }

  public Running server() {
    return server;
  }

  /** The full reference for a repository with a tag or a digest. */
  public String reference(String name) {
    return address + "/" + name;
  }

  /** Builds an image of {@code build.sh} unless it exists, and returns skopeo's name for it. */
  public String build(String image) {
    if (built.add(image)) {
      String script = Weft.PROJECT.resolve("it-tests/src/test/images/build.sh").toString();
      succeed("env", "-C", "registry", script, image, System.getProperty("java.home"));
    }
    return "oci:registry/layout:" + image;
  }

  /** Pushes an image of {@code build.sh} under this name, and returns its digest. */
  public String push(String image, String name) {
    succeed(
        "skopeo",
        "copy",
        "--dest-tls-verify=false",
        "--dest-creds=" + USER + ":" + password,
        "--digestfile=registry/digest",
        build(image),
        "docker://" + reference(name));
    return succeed("cat", "registry/digest");
  }

  /** The digest of each layer or configuration that a repository has served, once for each time. */
  public List<String> downloadsFrom(String repository) {
    return Pattern.compile("\"GET /v2/" + repository + "/blobs/(\\S+) HTTP/1.1\" 200 ")
        .matcher(server.out())
        .results()
        .map(request -> request.group(1))
        .toList();
  }

  private String succeed(String... command) {
    return weft.exec(command).exitsWith(0).out();
  }
}
