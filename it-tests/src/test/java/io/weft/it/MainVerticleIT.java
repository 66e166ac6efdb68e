package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.VerticleSpec;
import io.weft.it.support.Api;
import io.weft.it.support.Jars;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Echo;
import io.weft.it.verticles.Worker;
import io.weft.protocol.Digests;
import io.weft.sdk.WeftClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Each way to submit a jar finds its verticle in the manifest. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MainVerticleIT {
  private static final String REMEDY =
      "plain.jar has no Main-Verticle in its manifest; add one, or name the class";

  private final Weft weft = new Weft();
  private Api api;

  @BeforeAll
  void startCluster() {
    api = weft.dev("--nodes", "1", "--memory", "2GiB", "--cpus", "4");
    writeJar("echo.jar", Echo.class);
    Jars.write(weft.path("plain.jar"), Jars.verticles());
  }

  @AfterEach
  void emptyCluster() {
    api.killAll();
  }

  @AfterAll
  void stopCluster() throws IOException {
    weft.close();
  }

  @Test
  void deployReadsItAndKeepsAnotherVerticleFromTakingTheDefaultName() {
    weft.run("deploy", "echo.jar", "--check-command", "test -f echo.jar");
    assertThat(api.request("echo", "echo", "hi")).contains("hi");

    writeJar("echo-2.jar", Worker.class);
    weft.start("deploy", "echo-2.jar").refuses(1, "'echo' already runs " + Echo.class.getName());
    weft.start("deploy", "plain.jar").refuses(2, REMEDY);
  }

  @Test
  void aSpecOverHttpIsTheSameAsFromTheCommand() throws IOException {
    String spec = "name: idle\nservices:\n  it: {instances: 0, jar: %s}";
    weft.run("submit", weft.write("idle.yaml", spec.formatted("echo.jar")).toString());
    weft.run("run", "--file", "plain.jar", "--", "true");

    api.submit(spec.formatted(upload("echo.jar")));

    assertThat(api.get("/apps/idle/spec").at("/services/it/verticle").asText())
        .isEqualTo(Echo.class.getName());
    assertThat(api.send("POST", "/apps", spec.formatted(upload("plain.jar"))).body())
        .contains("line 3: services.it.jar: " + REMEDY);
    weft.start("submit", weft.write("bad.yaml", spec.formatted("plain.jar")).toString())
        .refuses(2, "line 3: services.it.jar: " + REMEDY);
  }

  @Test
  void aSpecShipsTheManifestsLibrariesOnce() throws IOException {
    String manifest =
        "Main-Verticle: " + Echo.class.getName() + "\nClass-Path: ../plain.jar lib.jar";
    weft.write("thin/app.yaml", "name: thin\nservices: {it: {jar: thin.jar, libs: [lib.jar]}}");
    Jars.write(weft.path("thin/lib.jar"), Map.of("empty", new byte[0]));
    Jars.write(weft.path("thin/thin.jar"), Map.of(JarFile.MANIFEST_NAME, manifest.getBytes(UTF_8)));

    weft.run("submit", "thin/app.yaml", "--wait");

    assertThat(api.request("thin", "echo", "hi")).contains("hi");
    assertThat(Api.field(Api.items(api.get("/apps/thin/spec").at("/services/it/libs")), "name"))
        .containsExactly("lib.jar", "plain.jar");
  }

  @Test
  void aClientMayLeaveItToTheManifestToo() {
    Vertx vertx = Vertx.vertx();
    try {
      WeftClient client = WeftClient.connect(vertx, api.url(), api.token());
      FileRef jar = client.upload(weft.path("echo.jar")).await();
      Launch launch = Launch.ofVerticle(VerticleSpec.MAIN_VERTICLE, List.of(jar), "{}");
      client
          .submit(
              AppSpec.ofServices(
                  "built", List.of(ServiceSpec.of("it", 0, VerticleSpec.DEFAULT_SIZE, launch))))
          .await();

      Path file =
          weft.write("built.yaml", "name: built\nservices: {it: {instances: 0, jar: echo.jar}}");
      assertThat(client.deploy(file).await().changes()).isEmpty();
      assertThat(api.get("/apps/built/spec").at("/services/it/verticle").asText())
          .isEqualTo(Echo.class.getName());
    } finally {
      vertx.close().await();
    }
  }

  @Test
  void theNodeReadsItFromAJarByUrl() {
    String spec = "services:\n  it: {jar: 'file:%s'}";
    weft.run(
        "submit",
        "--wait",
        weft.write("far.yaml", spec.formatted(weft.path("echo.jar"))).toString());
    assertThat(api.request("far", "echo", "hi")).contains("hi");

    Running plain =
        weft.start(
            "submit",
            "--wait",
            weft.write("bare.yaml", spec.formatted(weft.path("plain.jar"))).toString());
    assertThat(plain.exitsWith(1).err()).contains(REMEDY);
  }

  private String upload(String jar) throws IOException {
    return "{name: %s, sha256: '%s'}".formatted(jar, Digests.sha256(weft.path(jar)));
  }

  private void writeJar(String name, Class<?> verticle) {
    Jars.write(
        weft.path(name),
        Jars.verticles(),
        Map.of(JarFile.MANIFEST_NAME, ("Main-Verticle: " + verticle.getName()).getBytes(UTF_8)));
  }
}
