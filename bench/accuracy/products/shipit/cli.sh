case "$1" in
  build) echo built > .build && echo "Built 3 pages" ;;
  publish)
    [ -f .build ] || { echo "error: nothing to publish; run shipit build" >&2; exit 2; }
    echo "$2" > .published
    echo "Published to $2" ;;
  check) echo "about.html: broken link to team.html"; exit 1 ;;
  --version) echo "shipit 2.1.0" ;;
  *) echo "usage: shipit build | publish TARGET | check" >&2; exit 2 ;;
esac
