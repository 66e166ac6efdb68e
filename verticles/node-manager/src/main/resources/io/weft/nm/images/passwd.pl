#!/usr/bin/perl
# Adds this process's user and group to an image's /etc/passwd and /etc/group, unless the image
# already has their ids. Programs such as whoami, ssh and PostgreSQL fail for a user without a name.
#
# Arguments: the image's root folder, and the user's name.
use strict;
use warnings;

my ($root, $name) = @ARGV;
my $MAX_LINKS = 40;
my $MAX_BYTES = 16 << 20;

# Finds a path as a container would, so that no link leads out of the image.
sub resolve {
    my @rest = split m{/}x, shift;
    my ($links, @at) = (0);
    while (@rest) {
        my $part = shift @rest;
        next if $part eq '' || $part eq '.';
        if ($part eq '..') {
            pop @at;
        } elsif (defined(my $target = readlink join '/', $root, @at, $part)) {
            return '' if ++$links > $MAX_LINKS;
            @at = () if $target =~ m{^/}x;
            unshift @rest, split m{/}x, $target;
        } else {
            push @at, $part;
        }
    }
    return join '/', $root, @at;
}

# An image's modes are meant for root, and may shut out the owner of a file.
sub while_open_to_owner {
    my ($path, $action) = @_;
    my $mode = (stat $path)[2] & oct '7777';
    chmod $mode | oct('700'), $path;
    $action->();
    chmod $mode, $path;
    return;
}

sub add_entry {
    my ($file, $id, $entry) = @_;
    my ($old, $entries) = (resolve("etc/$file"), '');
    if (-e $old) {
        return if !-f _ || -s _ > $MAX_BYTES;
        while_open_to_owner($old, sub {
            open my $in, '<', $old or die "/etc/$file: $!\n";
            read $in, $entries, $MAX_BYTES;
            close $in;
        });
    }
    return if $entries =~ /^[^:\n]*:[^:\n]*:$id:/mx;
    $entries =~ s/(?<=[^\n])\z/\n/x;

    # A new file takes the place of a link, whose target stays as it is.
    my $new = resolve('etc') . "/$file";
    unlink $new;
    open my $out, '>', $new or die "/etc/$file: $!\n";
    print $out $entries, $entry, "\n";
    close $out or die "/etc/$file: $!\n";
    return;
}

umask oct '022';
$name =~ s/[:\s]/_/gx;
my ($uid, $gid) = ($<, $( + 0);
while_open_to_owner($root, sub {
    mkdir "$root/etc";
    my $etc = resolve('etc');
    return unless -d $etc;
    while_open_to_owner($etc, sub {
        add_entry('passwd', $uid, "$name:x:$uid:$gid:$name:/:/bin/sh");
        add_entry('group', $gid, "$name:x:$gid:");
    });
});
