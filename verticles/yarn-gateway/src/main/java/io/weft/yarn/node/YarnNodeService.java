package io.weft.yarn.node;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.weft.api.AppId;
import io.weft.api.node.LocalContainer;
import io.weft.api.node.NodeService;
import io.weft.api.node.NodeServiceHost;
import io.weft.yarn.shared.Bytes;
import io.weft.yarn.shared.Endpoint;
import io.weft.yarn.shared.Payload;
import io.weft.yarn.shared.TokenSigner;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Makes a Weft node look like a YARN NodeManager to AMs and containers. */
public final class YarnNodeService implements NodeService {
  private static final Set<String> SETTINGS = Set.of("port", "shufflePort", "hadoopConf");

  private record Started(
      NodeServiceHost host, Shuffle shuffle, Endpoint endpoint, Configuration fileSystems) {}

  private final Map<AppId, Payload> jobs = new HashMap<>();
  private volatile @Nullable Started started;

  @Override
  public String name() {
    return Payload.SERVICE;
  }

  @Override
  public void start(NodeServiceHost host) throws IOException {
    if (!SETTINGS.containsAll(host.settings().keySet())) {
      throw new IOException(
          "its settings are " + new TreeSet<>(SETTINGS) + ", not " + host.settings().keySet());
    }
    if (!host.folder().toString().matches("[\\p{L}\\p{N}/_.+-]+")) {
      LoggerFactory.getLogger(YarnNodeService.class)
          .warn(
              "YARN's frameworks put paths into commands unquoted, and will fail in {}; choose a plain dataDir",
              host.folder());
    }
    Configuration fileSystems = new Configuration();
    Optional.ofNullable(host.settings().get("hadoopConf"))
        .ifPresent(
            folder ->
                Stream.of("core-site.xml", "hdfs-site.xml")
                    .forEach(
                        name ->
                            fileSystems.addResource(new org.apache.hadoop.fs.Path(folder, name))));
    Shuffle shuffle = new Shuffle(new StickyPort(host, "shufflePort"));
    TokenSigner<NMTokenIdentifier> signer =
        new TokenSigner<>(host.secret(), NMTokenIdentifier::new);
    Endpoint endpoint =
        new StickyPort(host, "port")
            .bind(
                address ->
                    Endpoint.open(
                        ContainerManagementProtocol.class,
                        new ContainerEndpoint(host, shuffle),
                        address,
                        signer,
                        false,
                        Endpoint.CallListener.NONE),
                Endpoint::port);
    started = new Started(host, shuffle, endpoint, fileSystems);
  }

  @Override
  public Optional<String> address() {
    return Optional.of(started().host().advertisedHost() + ":" + started().endpoint().port());
  }

  @Override
  public Set<String> schemes() {
    return Set.of("hdfs");
  }

  @Override
  public InputStream open(URI url, String user, Supplier<Socket> sockets) throws IOException {
    return HdfsSource.open(url, user, sockets, started().fileSystems());
  }

  @Override
  public synchronized void appStarted(AppId app, String user) throws IOException {
    AppFolder folder = folderOf(app);
    if (Files.exists(folder.job())) {
      addJob(app, user, Payload.parse(Files.readString(folder.job())));
    }
  }

  @Override
  public Map<String, String> containerStarting(LocalContainer container, String text)
      throws IOException {
    Payload payload = Payload.parse(text);
    Path work = container.workDir();
    Path conf = Files.createDirectories(work.resolve(".hadoop"));
    Files.createDirectories(work.resolve("tmp"));
    Files.writeString(
        conf.resolve("yarn-site.xml"), payload.siteXml(), StandardOpenOption.CREATE_NEW);
    Files.write(
        conf.resolve("tokens"),
        Base64.getDecoder().decode(payload.tokens()),
        StandardOpenOption.CREATE_NEW);
    Map<String, String> variables = new TreeMap<>();
    variables.put("HADOOP_TOKEN_FILE_LOCATION", conf.resolve("tokens").toString());
    variables.put("HADOOP_CONF_DIR", conf.toString());
    variables.put("LOCAL_DIRS", folderOf(container.app()).local().toString());
    variables.put(
        "WEFT_HADOOP_CLASSPATH",
        Stream.concat(
                Stream.ofNullable(started().host().settings().get("hadoopConf")),
                Stream.of(ownFolder() + "/*"))
            .collect(joining(":")));
    variables.put("WEFT_JAVA_HOME", System.getProperty("java.home"));
    prepareApp(container, payload);
    if (!payload.shuffleToken().isEmpty()) {
      variables.put(
          "NM_AUX_SERVICE_" + Payload.SHUFFLE,
          Base64.getEncoder().encodeToString(Bytes.of(started().shuffle().address())));
    }
    return variables;
  }

  @Override
  public synchronized boolean keepsData(AppId app) {
    return jobs.containsKey(app)
        && Files.exists(folderOf(app).local().resolve("output"), LinkOption.NOFOLLOW_LINKS);
  }

  @Override
  public synchronized void appEnded(AppId app) throws IOException {
    Payload job = jobs.remove(app);
    if (job != null) {
      started().shuffle().removeJob(job, folderOf(app));
    }
    started().host().remove(folderOf(app).root());
  }

  @Override
  public void stop() {
    if (started != null) {
      started.endpoint().close();
      started.shuffle().stop();
    }
  }

  private synchronized void prepareApp(LocalContainer container, Payload payload)
      throws IOException {
    AppFolder folder = folderOf(container.app());
    folder.create(container.runsAs());
    if (!payload.shuffleToken().isEmpty() && !jobs.containsKey(container.app())) {
      Payload job = new Payload(payload.application(), "", payload.shuffleToken(), "");
      addJob(container.app(), container.user(), job);
      Files.writeString(folder.job(), job.text());
    }
  }

  private void addJob(AppId app, String user, Payload job) throws IOException {
    if (started().shuffle().belongsToAnotherApp(job, folderOf(app))) {
      throw new IOException(job.application() + " is another app's id");
    }
    started().shuffle().addJob(job, user, folderOf(app));
    jobs.put(app, job);
  }

  private AppFolder folderOf(AppId app) {
    return new AppFolder(started().host().folder().resolve(app.toString()));
  }

  private Started started() {
    return requireNonNull(started);
  }

  private static Path ownFolder() {
    return requireNonNull(
        Path.of(
                URI.create(
                    YarnNodeService.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toString()))
            .getParent());
  }
}
