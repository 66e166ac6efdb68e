@NullMarked
package io.weft.cli.jobs;

import org.jspecify.annotations.NullMarked;
