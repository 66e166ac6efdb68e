/**
 * The commands that submit a job, wait for it and fetch its outputs. Begin with {@link
 * io.weft.cli.jobs.RunCommand}. {@link io.weft.cli.jobs.SubmitCommand} takes the spec of any app,
 * services included.
 */
@NullMarked
package io.weft.cli.jobs;

import org.jspecify.annotations.NullMarked;
