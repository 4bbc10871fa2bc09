"""GitHub, GitLab and Gitea, through their documented REST APIs."""
