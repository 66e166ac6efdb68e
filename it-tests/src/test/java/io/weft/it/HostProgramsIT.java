package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import io.weft.cluster.security.KeyFiles;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A node whose host has programs that hang or do not work. Only its mount namespace has them. */
@Tag("slow")
class HostProgramsIT {
  @RegisterExtension final Weft weft = new Weft("weft-programs-");

  @BeforeEach
  void needsRoot() {
    Needs.that(FileOwners.isRoot(), "needs root");
    Needs.program("unshare");
  }

  @Test
  void busyboxsSetprivIsRefusedBeforeTheNodeTouchesAnything() throws IOException {
    replace("setpriv", "exec " + Needs.program("busybox") + " setpriv \"$@\"");

    refusesToStart("containers cannot give up root", "util-linux");
  }

  @Test
  void aPerlWithoutItsPosixModuleIsRefused() throws IOException {
    Path perl = Files.copy(Path.of(Programs.named("perl")), weft.path("real-perl"));
    replace("perl", "exec " + perl + " -M'strict (); BEGIN { @INC = () }' \"$@\"");

    refusesToStart("containers cannot be started through", "POSIX");
  }

  @Test
  void aLookupThatHangsHoldsUpOnlyItsOwnUser() throws IOException {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    Api api = cluster.api();
    Path getent = Files.copy(Path.of(Programs.named("getent")), weft.path("real-getent"));
    Path asked = weft.path("asked");
    replace(
        "getent",
        "if [ \"$2\" = far ]; then echo >>%s; %s; fi; exec %s \"$@\""
            .formatted(asked, weft.awaitFile("answer"), getent));
    cluster.startNode("a", "cpus: 4\nusers: {runAs: submitter}").awaitReady();
    Api near = api.as("near");
    String nap = near.submit("tasks: {nap: {command: [sleep, '600'], memory: 16MiB, cpus: 0.1}}");
    api.awaitRunning(nap, 1);
    String many = "tasks: {many: {command: ['true'], count: 20, memory: 16MiB, cpus: 0.1}}";
    String waiting = api.as("far").submit(many);
    Eventually.holds(() -> assertThat(api.tasks(waiting)).hasSize(20));
    Eventually.holds(() -> assertThat(asked).exists());

    near.killOwn();
    api.awaitEnd(near.submit(many.replace("20", "1")), "SUCCEEDED");

    // A lookup that is given up ends its tasks, so none of the above has waited for that.
    assertThat(Api.field(api.tasks(waiting), "state")).hasSize(20).doesNotContain("ENDED");
    assertThat(Files.readAllLines(asked)).hasSize(1);
    weft.write("answer", "");
    api.awaitEnd(waiting, "SUCCEEDED");
  }

  private void refusesToStart(String... words) {
    weft.write("nm.yaml", "dataDir: nm\nkey: '" + KeyFiles.newKey().strip() + "'");

    weft.start("start", "nm", "--config", "nm.yaml").refuses(1, words);
    assertThat(weft.path("nm")).doesNotExist();
  }

  private void replace(String program, String script) throws IOException {
    Path standIn =
        FileOwners.permit(weft.write(program, "#!/bin/sh\n" + script + "\n"), "rwxr-xr-x");
    String mount = "mount --bind %s %s && exec \"$@\"".formatted(standIn, Programs.named(program));
    weft.prefix.addAll(List.of("unshare", "--mount", "sh", "-c", mount, "sh"));
  }
}
