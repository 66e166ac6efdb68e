package io.weft.yarn.cluster;

import io.weft.api.AppId;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.yarn.master.Asks;
import io.weft.yarn.shared.Bytes;
import io.weft.yarn.shared.Payload;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;

/** Turns the launch contexts of one YARN app into Weft's launches. */
public record LaunchTranslator(
    ApplicationId id,
    AppId app,
    String user,
    long submittedAtMillis,
    TokenSigners signers,
    Supplier<String> siteXml) {
  private static final String SCRIPT = "YARN_LAUNCH";
  private static final Pattern ARCHIVE = Pattern.compile("(?i).*\\.(zip|jar|tar|tgz|tar\\.gz)");
  private static final Set<String> RESERVED_VARIABLES =
      Set.of(
          "CONTAINER_ID",
          "NM_HOST",
          "NM_PORT",
          "NM_HTTP_PORT",
          "LOCAL_DIRS",
          "LOG_DIRS",
          "USER",
          "LOGNAME",
          "PWD",
          "JVM_PID",
          "HADOOP_TOKEN_FILE_LOCATION");

  /** Throws a refusal if the context could not be launched. */
  void check(ContainerLaunchContext context) {
    translate(context, credentialsOf(context));
  }

  public Launch of(ContainerLaunchContext context, Container container, ClusterNode node) {
    Credentials credentials = credentialsOf(context);
    ApplicationAttemptId attempt = YarnRecords.idOf(id, container).getApplicationAttemptId();
    if (Asks.isMaster(container)) {
      credentials.addToken(
          AMRMTokenIdentifier.KIND_NAME,
          signers.masters().issue(new AMRMTokenIdentifier(attempt, (int) app.number()), ""));
    }
    NodeId endpoint = YarnRecords.idOf(node.id(), node.nodeServices());
    return translate(context, credentials)
        .withEnv("CONTAINER_ID", YarnRecords.idOf(id, container).toString())
        .withEnv("NM_HOST", endpoint.getHost())
        .withEnv("NM_PORT", Integer.toString(endpoint.getPort()))
        .withEnv("NM_HTTP_PORT", Integer.toString(endpoint.getPort()));
  }

  private Launch translate(ContainerLaunchContext context, Credentials credentials) {
    for (String service : context.getServiceData().keySet()) {
      if (!service.equals(Payload.SHUFFLE)) {
        throw Refusal.invalid("Weft does not support the auxiliary service " + service);
      }
    }
    List<FileRef> files = new ArrayList<>();
    List<String> setup = new ArrayList<>();
    new TreeMap<>(context.getLocalResources())
        .forEach((name, resource) -> localize(name, resource, files, setup));
    Map<String, String> env =
        Map.of(
            "USER",
            user,
            "LOGNAME",
            user,
            "HADOOP_USER_NAME",
            user,
            "MALLOC_ARENA_MAX",
            "4",
            "APP_SUBMIT_TIME_ENV",
            Long.toString(submittedAtMillis),
            "APPLICATION_WEB_PROXY_BASE",
            "/proxy/" + id);
    Base64.Encoder base64 = Base64.getEncoder();
    Payload payload =
        new Payload(
            id.toString(),
            base64.encodeToString(bytesOf(credentials)),
            base64.encodeToString(Bytes.of(context.getServiceData().get(Payload.SHUFFLE))),
            siteXml.get());
    // The script goes in a variable, because any user may read a command line.
    return Launch.of("/bin/bash", "-c", "eval \"unset " + SCRIPT + "; $" + SCRIPT + "\"")
        .withFiles(files)
        .withEnv(env)
        .withSecrets(
            Map.of(
                SCRIPT,
                LaunchScript.of(
                    context.getCommands(), context.getEnvironment(), RESERVED_VARIABLES, setup)))
        .withNodeService(Payload.SERVICE, payload.text());
  }

  /** Adds a local resource to the files. A PATTERN jar is both unpacked and kept, in one folder. */
  private static void localize(
      String name, LocalResource resource, List<FileRef> files, List<String> setup) {
    URI source = uriOf(resource);
    // A fragment marks the URL as a version that never changes, so a node caches it for later
    // apps.
    String url =
        source.toASCIIString()
            + (resource.getVisibility() == LocalResourceVisibility.APPLICATION
                ? ""
                : "#" + resource.getTimestamp() + "-" + resource.getSize());
    FileRef file =
        new FileRef(
            name, "", true, url, false, resource.getVisibility() == LocalResourceVisibility.PUBLIC);
    if (resource.getType() == LocalResourceType.FILE
        || !ARCHIVE.matcher(source.getPath()).matches()) {
      files.add(file);
    } else if (resource.getType() == LocalResourceType.PATTERN
        && source.getPath().endsWith(".jar")) {
      String unpacked = ".unpacked/" + files.size();
      files.add(
          file.named(file.name() + source.getPath().substring(source.getPath().lastIndexOf('/'))));
      files.add(file.unpackedInto(unpacked));
      setup.add(
          "ln -s \"$PWD\"/"
              + unpacked
              + "/* './"
              + file.name().replace("'", "'\\''")
              + "/' 2>/dev/null");
    } else {
      files.add(file.unpackedInto(name));
    }
  }

  private static URI uriOf(LocalResource resource) {
    try {
      URI source = resource.getResource() == null ? null : resource.getResource().toPath().toUri();
      if (source == null || source.getScheme() == null) {
        throw Refusal.invalid("a local resource needs a URL with a scheme, such as file: or hdfs:");
      }
      return source;
    } catch (URISyntaxException e) {
      throw Refusal.invalid("a local resource's URL is malformed: " + e.getReason());
    }
  }

  /**
   * Returns the context's credentials without the client's own token. Frameworks pass that token on
   * unasked, and a container's credentials must give access only to its own app.
   */
  private static Credentials credentialsOf(ContainerLaunchContext context) {
    byte[] bytes = Bytes.of(context.getTokens());
    Credentials given = new Credentials();
    try {
      if (bytes.length > 0) {
        given.readTokenStorageStream(new DataInputStream(new ByteArrayInputStream(bytes)));
      }
    } catch (IOException e) {
      throw Refusal.invalid("the launch context's tokens cannot be read: " + e.getMessage());
    }
    Credentials kept = new Credentials();
    given.getSecretKeyMap().forEach(kept::addSecretKey);
    given
        .getTokenMap()
        .forEach(
            (alias, token) -> {
              if (!token.getKind().equals(RMDelegationTokenIdentifier.KIND_NAME)) {
                kept.addToken(alias, token);
              }
            });
    return kept;
  }

  public static byte[] bytesOf(Credentials credentials) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      credentials.writeTokenStorageToStream(new DataOutputStream(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
