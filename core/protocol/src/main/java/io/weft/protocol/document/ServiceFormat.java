package io.weft.protocol.document;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.util.RawValue;
import io.weft.api.CustomMaster;
import io.weft.api.Durations;
import io.weft.api.FileRef;
import io.weft.api.HealthCheck;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.TaskSpec;
import io.weft.api.VerticleSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads and writes one service of a spec, or its master. */
final class ServiceFormat {
  private ServiceFormat() {}

  static ServiceSpec read(String name, Value value, SpecFormat.LocalFiles local) {
    Section service =
        LaunchFormat.section(
            value,
            "jar",
            "verticle",
            "libs",
            "config",
            "jvmOptions",
            "instances",
            "ports",
            "check",
            "startTimeout",
            "stopGrace",
            "singleton",
            "atMostOne",
            "retries",
            "settle",
            "probation");
    Serving serving = serving(value, service);
    Launch launch = launch(value, service, serving, local);
    return value.check(
        () ->
            new ServiceSpec(
                name,
                launch,
                service.integer("instances", 0, ServiceSpec.MAX_INSTANCES, 1),
                service.resources(VerticleSpec.DEFAULT_SIZE),
                service.flag("singleton", serving.atMostOne()),
                service.integer("retries", 0, TaskSpec.MAX_RETRIES, 0),
                service.get("settle", Durations::parse).orElse(ServiceSpec.DEFAULT_SETTLE),
                LaunchFormat.placement(service),
                service.get("probation", Durations::parse).orElse(ServiceSpec.DEFAULT_PROBATION),
                service.find("instances").isEmpty()));
  }

  static CustomMaster readMaster(Value value, SpecFormat.LocalFiles local) {
    Section master =
        value.section(
            "jar",
            "verticle",
            "libs",
            "files",
            "config",
            "jvmOptions",
            "env",
            "secrets",
            "nodeServices",
            "memory",
            "cpus",
            "cpuCap",
            "resources",
            "ports",
            "startTimeout",
            "external");
    master.require("jar");
    Launch launch = launch(value, master, serving(value, master), local);
    return value.check(
        () ->
            new CustomMaster(
                launch,
                master.resources(VerticleSpec.DEFAULT_SIZE),
                master.flag("external", false)));
  }

  static Map<String, Object> write(CustomMaster master) {
    Map<String, Object> tree = write(master.launch(), master.resources(), Placement.ANYWHERE);
    tree.put("external", master.external());
    return tree;
  }

  private static Map<String, Object> write(Launch launch, Resources size, Placement placement) {
    Map<String, Object> tree = LaunchFormat.write(launch, size, placement);
    VerticleSpec verticle = launch.verticle();
    if (verticle != null) {
      Map<String, FileRef> files = new LinkedHashMap<>();
      launch.files().forEach(file -> files.put(file.name(), file));
      List<FileRef> jars = verticle.classPath().stream().map(files::remove).toList();
      tree.remove("command");
      tree.put("files", FileFormat.write(files.values()));
      tree.put("jar", FileFormat.write(jars.get(0)));
      tree.put("libs", FileFormat.write(jars.subList(1, jars.size())));
      tree.put("verticle", verticle.className());
      tree.put("config", new RawValue(verticle.config()));
      tree.put("jvmOptions", verticle.jvmOptions());
    }
    Serving serving = requireNonNull(launch.serving());
    tree.put("ports", serving.ports());
    tree.put("startTimeout", Durations.format(serving.startTimeout()));
    return tree;
  }

  static Map<String, Object> write(ServiceSpec service) {
    Map<String, Object> tree = write(service.launch(), service.resources(), service.placement());
    Serving serving = service.serving();
    if (!service.keepsInstances()) {
      tree.put("instances", service.instances());
    }
    Optional.ofNullable(serving.check()).ifPresent(check -> tree.put("check", write(check)));
    tree.put("stopGrace", Durations.format(serving.stopGrace()));
    tree.put("singleton", service.singleton());
    tree.put("atMostOne", serving.atMostOne());
    tree.put("retries", service.retries());
    tree.put("settle", Durations.format(service.settle()));
    tree.put("probation", Durations.format(service.probation()));
    return tree;
  }

  private static Map<String, Object> write(HealthCheck check) {
    Map<String, Object> tree = new LinkedHashMap<>();
    tree.put("port", check.port());
    Optional.ofNullable(check.http()).ifPresent(path -> tree.put("http", path));
    tree.put("every", Durations.format(check.every()));
    tree.put("timeout", Durations.format(check.timeout()));
    tree.put("failures", check.failures());
    return tree;
  }

  private static Launch launch(
      Value value, Section service, Serving serving, SpecFormat.LocalFiles local) {
    List<String> command = LaunchFormat.command(service.at("command"));
    Map<String, String> env = LaunchFormat.env(service, local);
    List<FileRef> files = new ArrayList<>();
    boolean cpuCap = service.flag("cpuCap", false);
    if (service.find("command").isPresent()) {
      for (String key : List.of("jar", "verticle", "libs", "config", "jvmOptions")) {
        if (service.find(key).isPresent()) {
          throw service
              .at(key)
              .refusal("this key is for a verticle, but the service has a 'command'");
        }
      }
      files.addAll(LaunchFormat.files(service.at("files"), local::describe));
      return value.check(
          () ->
              LaunchFormat.completed(
                  Launch.of(command)
                      .withFiles(files)
                      .withEnv(env)
                      .withCpuCap(cpuCap)
                      .withServing(serving),
                  service,
                  local));
    }
    if (service.find("jar").or(() -> service.find("verticle")).isEmpty()) {
      throw value.refusal("give a 'jar' and a 'verticle', or a 'command'");
    }
    files.add(FileFormat.read(service.require("jar"), local::describe));
    files.addAll(LaunchFormat.files(service.at("libs"), local::describe));
    List<String> classPath = files.stream().map(FileRef::name).toList();
    files.addAll(LaunchFormat.files(service.at("files"), local::describe));
    String className = service.require("verticle").text().strip();
    String config = service.at("config").toJsonObject();
    Secrets.requireNotHidden(service.at("config"));
    List<String> options = service.at("jvmOptions").items().stream().map(Value::text).toList();
    return value.check(
        () ->
            LaunchFormat.completed(
                Launch.ofVerticle(new VerticleSpec(className, classPath, config, options), files)
                    .withEnv(env)
                    .withCpuCap(cpuCap)
                    .withServing(serving),
                service,
                local));
  }

  private static Serving serving(Value value, Section service) {
    List<String> ports =
        service.at("ports").items().stream().map(port -> port.text().strip()).toList();
    HealthCheck check = service.find("check").map(each -> check(each, ports)).orElse(null);
    return value.check(
        () ->
            new Serving(
                ports,
                check,
                service
                    .get("startTimeout", Durations::parse)
                    .orElse(Serving.DEFAULT.startTimeout()),
                service.get("stopGrace", Durations::parse).orElse(Serving.DEFAULT.stopGrace()),
                service.flag("atMostOne", false)));
  }

  private static HealthCheck check(Value value, List<String> ports) {
    Section check = value.section("port", "http", "every", "timeout", "failures");
    String port =
        check
            .text("port")
            .or(() -> ports.stream().findFirst())
            .orElseThrow(
                () -> value.refusal("a check needs a port; add 'ports: [http]' to the service"));
    return value.check(
        () ->
            new HealthCheck(
                port,
                check.text("http").orElse(null),
                check.get("every", Durations::parse).orElse(HealthCheck.DEFAULT_EVERY),
                check.get("timeout", Durations::parse).orElse(HealthCheck.DEFAULT_TIMEOUT),
                check.integer(
                    "failures", 1, HealthCheck.MAX_FAILURES, HealthCheck.DEFAULT_FAILURES)));
  }
}
